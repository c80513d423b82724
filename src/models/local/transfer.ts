import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open, readFile, rm, stat, truncate, writeFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Response } from 'undici';
import { type Hub, HubRefusal } from './hub.ts';

/** What a server has said of a file, by which a later answer is known to be for the same one. */
export interface RemoteFile {
  /** 0 when the server does not say. */
  bytes: number;
  etag?: string;
  sha256?: string;
}

type OnBytes = (doneBytes: number, totalBytes: number) => void;

/**
 * Makes `path` a whole copy of a file on the hub, keeping what an earlier call left there if the file has not changed.
 * A broken connection is opened again for as long as each one gets further than the last.
 */
export async function transferFile(hub: Hub, file: string, path: string, onBytes: OnBytes): Promise<RemoteFile> {
  for (;;) {
    const before = await readFileSize(path);
    let remote: RemoteFile;
    try {
      remote = await continueTransfer(hub, file, path, onBytes);
    } catch (error) {
      if (hub.signal?.aborted || (await readFileSize(path)) <= before) throw error;
      continue;
    }
    if (!remote.sha256 || remote.sha256 === (await hashFile(path))) return remote;
    await rm(path);
    throw new Error(`${file} does not match the checksum that the hub gave for it`);
  }
}

async function continueTransfer(hub: Hub, file: string, path: string, onBytes: OnBytes): Promise<RemoteFile> {
  const notePath = `${path}.json`;
  const noted: RemoteFile | undefined = await readFile(notePath, 'utf8')
    .then(JSON.parse)
    .catch(() => undefined);
  // The last byte is asked for again, so that a file that is already whole is also checked against the hub's.
  const fromByte = noted ? Math.max(0, (await readFileSize(path)) - 1) : 0;
  const restart = async (): Promise<RemoteFile> => {
    await rm(notePath);
    return continueTransfer(hub, file, path, onBytes);
  };
  const opened = await hub.openFile(file, fromByte).catch((error: unknown) => {
    const hasShrunk = fromByte > 0 && error instanceof HubRefusal && error.status === 416;
    if (!hasShrunk) throw error;
  });
  if (!opened) return restart();

  const { response, sha256 } = opened;
  const { startByte, ...described } = describeResponse(response);
  const offered = { ...described, sha256 };
  if (startByte === 0) {
    await writeFile(path, '');
    await writeFile(notePath, JSON.stringify(offered));
  } else if (noted && startByte === fromByte && isSameFile(noted, offered)) {
    await truncate(path, startByte);
  } else {
    await response.body?.cancel();
    if (fromByte > 0) return restart();
    throw new Error(`the hub sent only a part of ${file}`);
  }
  const doneBytes = await appendBody(response, path, (bytes) => onBytes(startByte + bytes, offered.bytes));
  if (startByte + doneBytes < offered.bytes) throw new Error(`the hub sent only a part of ${file}`);
  return startByte > 0 && noted ? noted : offered;
}

function describeResponse({ status, headers }: Response): RemoteFile & { startByte: number } {
  const etag = headers.get('etag') ?? undefined;
  if (status !== 206) return { startByte: 0, bytes: Number(headers.get('content-length')), etag };
  const [, start, total] = headers.get('content-range')?.match(/(\d+)-\d+\/(\d+)/) ?? [];
  return { startByte: Number(start), bytes: Number(total), etag };
}

/** Some mirrors send no tag with a part of a file, and then only its length can be compared. */
function isSameFile(noted: RemoteFile, offered: RemoteFile): boolean {
  if (noted.sha256 && offered.sha256) return noted.sha256 === offered.sha256;
  return noted.bytes === offered.bytes && (!noted.etag || !offered.etag || noted.etag === offered.etag);
}

async function appendBody(response: Response, path: string, onBytes: (bytes: number) => void): Promise<number> {
  const file = await open(path, 'a');
  try {
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      await file.appendFile(chunk);
      bytes += chunk.length;
      onBytes(bytes);
    }
    return bytes;
  } finally {
    await file.close();
  }
}

async function readFileSize(path: string): Promise<number> {
  return (await stat(path).catch(() => undefined))?.size ?? 0;
}

async function hashFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}
