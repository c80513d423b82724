import { crc32, inflateRawSync } from 'node:zlib';
import type { BrieftreeError } from '../boundary/errors.ts';
import { unreadableError } from './document.ts';

/** A zip archive whose entries are unpacked on demand. */
export interface Archive {
  names: string[];
  has(name: string): boolean;
  /** Unpacks one entry, or returns undefined if there is none. Names ignore case, as they do in Office files. */
  read(name: string): Buffer | undefined;
}

interface Entry {
  name: string;
  isEncrypted: boolean;
  isStored: boolean;
  checksum: number;
  size: number;
  packedSize: number;
  offset: number;
}

const MAX_ENTRIES = 20_000;
const MAX_UNPACKED_BYTES = 256 * 2 ** 20;

const DIRECTORY_END = Buffer.from('PK\x05\x06', 'latin1');
const DIRECTORY_ENTRY = 0x02014b50;
const ZIP64_LOCATOR = 0x07064b50;
const ZIP64_FIELD = 1;
const IN_ZIP64_FIELD = 0xffffffff;

export function isZip(bytes: Buffer): boolean {
  return bytes.toString('latin1', 0, 4) === 'PK\x03\x04';
}

export function damagedError(kind: string): BrieftreeError {
  return unreadableError(`the ${kind} is damaged or cut short. Get a new copy, or open it and save it again.`);
}

/**
 * Opens a zip archive. `kind` names the file in refusals, as in "Word file". The limit on size counts every read,
 * and holds even when the headers lie, because no entry is unpacked past the size that it declares.
 */
export function openArchive(bytes: Buffer, kind = 'zip archive'): Archive {
  const refuseIfDamaged = <T>(work: () => T): T => {
    try {
      return work();
    } catch {
      throw damagedError(kind);
    }
  };
  const entries = refuseIfDamaged(() => listEntries(bytes));
  if (entries.length > MAX_ENTRIES) {
    throw unreadableError(`the ${kind} has more than ${MAX_ENTRIES.toLocaleString('en')} parts. Split it.`);
  }
  let unpacked = 0;
  const byName = new Map(entries.map((entry) => [entry.name.toLowerCase(), entry]));
  return {
    names: entries.map((entry) => entry.name),
    has: (name) => byName.has(name.toLowerCase()),
    read(name) {
      const entry = byName.get(name.toLowerCase());
      if (entry?.isEncrypted) throw unreadableError(`the ${kind} is protected by a password. Save a copy without one.`);
      unpacked += entry?.size ?? 0;
      if (unpacked > MAX_UNPACKED_BYTES) {
        throw unreadableError(`the ${kind} unpacks to more than ${MAX_UNPACKED_BYTES / 2 ** 20} MB. Split it.`);
      }
      return entry && refuseIfDamaged(() => unpackEntry(bytes, entry));
    },
  };
}

/** Reads the central directory, and stops at the first entry past the limit. */
function listEntries(bytes: Buffer): Entry[] {
  const end = bytes.lastIndexOf(DIRECTORY_END);
  if (end < 0) throw new Error('The archive has no directory.');
  const isZip64 = end >= 20 && bytes.readUInt32LE(end - 20) === ZIP64_LOCATOR;
  const end64 = isZip64 ? readUInt64(bytes, end - 12) : undefined;
  const count = end64 ? readUInt64(bytes, end64 + 32) : bytes.readUInt16LE(end + 10);
  let at = end64 ? readUInt64(bytes, end64 + 48) : bytes.readUInt32LE(end + 16);
  const entries: Entry[] = [];
  while (entries.length <= MAX_ENTRIES && bytes.readUInt32LE(at) === DIRECTORY_ENTRY) {
    const nameEnd = at + 46 + bytes.readUInt16LE(at + 28);
    const extraEnd = nameEnd + bytes.readUInt16LE(at + 30);
    const entry: Entry = {
      name: readName(bytes, at + 46, bytes.readUInt16LE(at + 28)),
      isEncrypted: (bytes.readUInt16LE(at + 8) & 1) === 1,
      isStored: bytes.readUInt16LE(at + 10) === 0,
      checksum: bytes.readUInt32LE(at + 16),
      packedSize: bytes.readUInt32LE(at + 20),
      size: bytes.readUInt32LE(at + 24),
      offset: bytes.readUInt32LE(at + 42),
    };
    const located = applyZip64Field(entry, bytes.subarray(nameEnd, extraEnd));
    // No checksum covers a name. With a damaged one, the notes or the styles would be missing without a word.
    const ownName = readName(bytes, located.offset + 30, bytes.readUInt16LE(located.offset + 26));
    if (ownName !== entry.name) throw new Error('The entry has another name than the directory gives.');
    entries.push(located);
    at = extraEnd + bytes.readUInt16LE(at + 32);
  }
  if (entries.length < Math.min(count || 1, MAX_ENTRIES)) throw new Error('The directory is incomplete.');
  return entries;
}

/** Programs that write an archive as a stream use 64-bit sizes even for a small file. */
function applyZip64Field(entry: Entry, extra: Buffer): Entry {
  const keys = (['size', 'packedSize', 'offset'] as const).filter((key) => entry[key] === IN_ZIP64_FIELD);
  if (keys.length === 0) return entry;
  let at = 0;
  while (extra.readUInt16LE(at) !== ZIP64_FIELD) at += 4 + extra.readUInt16LE(at + 2);
  return { ...entry, ...Object.fromEntries(keys.map((key, index) => [key, readUInt64(extra, at + 4 + 8 * index)])) };
}

function unpackEntry(bytes: Buffer, { offset, size, packedSize, isStored, checksum }: Entry): Buffer {
  const start = offset + 30 + bytes.readUInt16LE(offset + 26) + bytes.readUInt16LE(offset + 28);
  const packed = bytes.subarray(start, start + packedSize);
  const content = isStored || packedSize === 0 ? packed : inflateRawSync(packed, { maxOutputLength: size || 1 });
  if (content.length !== size || crc32(content) !== checksum) throw new Error('The entry does not match its header.');
  return content;
}

function readName(bytes: Buffer, at: number, length: number): string {
  return bytes.toString('utf8', at, at + length).replaceAll('\\', '/');
}

function readUInt64(bytes: Buffer, at: number): number {
  return Number(bytes.readBigUInt64LE(at));
}
