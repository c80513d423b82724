import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, inject, it } from 'vitest';
import { folder } from '../support/folder.ts';
import { customJob } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';

/** Returns a function that runs a line of shell, in which `brieftree` is the built command. */
async function openShell() {
  const { env } = await modelServer();
  const cwd = folder({ 'job.json': JSON.stringify(customJob()) });
  const command = `brieftree() { "${process.execPath}" "${inject('built')}/dist/cli/bin.js" "$@"; }`;
  return async (line) => {
    const child = spawn('bash', ['--norc', '-c', `${command}; ${line}`], {
      cwd,
      env: { PATH: process.env.PATH, ...env },
    });
    const [[status], stderr] = await Promise.all([once(child, 'close'), text(child.stderr)]);
    return { status, stderr };
  };
}

const FAILED = { status: 1, stderr: expect.stringContaining('Cannot write the output') };

it.runIf(existsSync('/dev/full'))('fails when its output meets a full disk, and keeps the run', async () => {
  const shell = await openShell();
  for (const line of ['run job.json --json', 'export', '--help']) {
    expect(await shell(`brieftree ${line} > /dev/full`), line).toMatchObject(FAILED);
  }
  expect(await shell('brieftree show > shown.txt && grep -q complete shown.txt')).toMatchObject({ status: 0 });
});

it('fails when only a part of its output fits', async () => {
  const shell = await openShell();
  expect(await shell('trap "" XFSZ; ulimit -f 1; brieftree run --help > help.txt')).toMatchObject(FAILED);
});

it('ends quietly when the reader closes the pipe', async () => {
  const shell = await openShell();
  expect(await shell('set -o pipefail; brieftree --help | true')).toEqual({ status: 0, stderr: '' });
});
