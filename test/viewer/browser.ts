import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { exportRun } from '../../src/index.ts';
import { folder } from '../support/folder.ts';
import { executablePath, launch } from './chromium.ts';

export let browser: Browser;

/** Tests that need a real browser. Without one they are skipped, aloud. */
export function inChromium(title, tests) {
  if (!executablePath) {
    process.stderr.write(`SKIPPED, for want of a browser: ${title}. Put chromium on PATH, or name it in CHROMIUM.\n`);
  }
  describe.skipIf(!executablePath)(title, () => {
    beforeAll(async () => {
      browser = await launch();
    });
    afterAll(() => browser?.close());
    tests();
  });
}

/** A page whose test fails if it throws, opens a dialog or breaks its content security policy. */
export async function visit(url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('dialog', (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** The exported file of the latest run, opened from disk with the network off. */
export async function exported({ home }, options = {}) {
  const dir = folder({ 'brief.html': await exportRun('latest', { home, format: 'html' }) });
  return visit(pathToFileURL(join(dir, 'brief.html')).href, { offline: true, ...options });
}

/** Waits for the page to catch up. */
export function soon(read) {
  return expect.poll(read, { timeout: 30_000 });
}

export function textsOf(page, selector) {
  return page.locator(selector).evaluateAll((all) => all.map((one) => one.textContent.replace(/\s+/g, ' ').trim()));
}

export function overflowOf(page) {
  return page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
}
