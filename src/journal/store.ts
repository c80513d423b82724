import { BrieftreeError } from '../boundary/errors.ts';

/** The version of the stored tables, rows and blobs. A store with a newer version is never opened. */
export const FORMAT_VERSION = 2;

/** Throws if a newer brieftree wrote the store. `advice` ends the message. */
export function assertKnownFormat(store: string, format: number, advice = 'Upgrade brieftree.'): void {
  if (format <= FORMAT_VERSION) return;
  const versions = `has format ${format}, and this brieftree reads up to ${FORMAT_VERSION}`;
  throw new BrieftreeError('store', `The store ${store} ${versions}. ${advice}`);
}

export interface NewRow {
  /** The key by which a later process finds the row. Several rows may share one. */
  key?: string;
  /** The row's content as JSON. */
  body: string;
}

export interface StoredRow {
  runId: string;
  /** A sequence number that increases with each row of a run. */
  seq: number;
  body: string;
}

/** Names something that is kept about a source file: its original bytes, or a result that was computed from them. */
export interface FileDataKey {
  /** The file's SHA-256, in hex. */
  hash: string;
  name: string;
}

/**
 * Stores append-only rows, blobs by hash, and data about source files. A storage failure is a `BrieftreeError` with the
 * code `store`.
 */
export interface Store {
  /** Appends a batch atomically. The batch is durable when the promise resolves. */
  append(runId: string, batch: { rows: NewRow[]; blobs: [ref: string, text: string][] }): Promise<void>;
  blob(ref: string): Promise<string | undefined>;
  /** Returns up to `limit` of a run's rows whose `seq` is greater than `after`, oldest first. */
  rows(runId: string, page: { after: number; limit: number }): Promise<StoredRow[]>;
  /** Returns the rows with this key, from one run or from all runs, oldest first. */
  find(key: string, runId?: string): Promise<StoredRow[]>;
  /** Stores the bytes in place of any that the key had. They are durable once a later `append` is. */
  putFileData(key: FileDataKey, bytes: Uint8Array): Promise<void>;
  fileData(key: FileDataKey): Promise<Uint8Array | undefined>;
  hasFileData(key: FileDataKey): Promise<boolean>;
  /**
   * Makes this process the only one that drives the run, until it calls the returned function or dies. Returns
   * undefined if the run is already locked.
   */
  lock(runId: string): Promise<(() => Promise<void>) | undefined>;
  isLocked(runId: string): Promise<boolean>;
  /**
   * Removes these runs, then every blob and all data of every file that no other run refers to. Throws `run-busy` while
   * any run is locked.
   */
  remove(runIds: string[]): Promise<void>;
  close(): Promise<void>;
}
