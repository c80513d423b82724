import { posix } from 'node:path';
import { decodeBuffer } from 'encoding-sniffer';
import { type Archive, damagedError, openArchive } from '../../archive.ts';
import { type Consumer, listChildren, parseXml, type XmlElement } from './xml.ts';

interface Relationship {
  /** The last word of the type's URI, such as `styles`. The rest differs between editions of the standard. */
  type: string;
  path: string;
}

/** Opens a DOCX, PPTX, XLSX or ODS file, and returns its root. `kind` names it in refusals, as in "Word file". */
export function openPackage(bytes: Buffer, kind: string): Part {
  return new Part(openArchive(bytes, kind), kind, '');
}

/** One XML file in a package, with its links to the others. A part that is named but missing means a damaged file. */
export class Part {
  readonly #archive: Archive;
  readonly #kind: string;
  readonly #path: string;
  #relationships: Map<string | undefined, Relationship> | undefined;

  constructor(archive: Archive, kind: string, path: string) {
    this.#archive = archive;
    this.#kind = kind;
    this.#path = path;
  }

  read(consume?: Consumer): XmlElement {
    const bytes = this.#archive.read(this.#path);
    const root = bytes && parseXml(decodeBuffer(bytes, { defaultEncoding: 'utf-8', maxBytes: 4 }), consume);
    if (!root) throw damagedError(this.#kind);
    return root;
  }

  open(path: string): Part {
    return new Part(this.#archive, this.#kind, path);
  }

  /** The part that an `r:id` attribute points to. */
  follow(id: string | undefined): Part {
    return this.open(this.#loadRelationships().get(id)?.path ?? '');
  }

  /** The document, presentation or workbook of the package's root. */
  openMain(): Part {
    return this.findRelated('officeDocument') ?? this.open('');
  }

  findRelated(type: string): Part | undefined {
    return this.listRelated(type)[0];
  }

  listRelated(type: string): Part[] {
    return [...this.#loadRelationships().values()]
      .filter((one) => one.type === type)
      .map(({ path }) => this.open(path));
  }

  #loadRelationships(): Map<string | undefined, Relationship> {
    if (this.#relationships) return this.#relationships;
    const { dir, base } = posix.parse(this.#path);
    const list = posix.join(dir, '_rels', `${base}.rels`);
    const links = this.#archive.has(list) ? listChildren(this.open(list).read()) : [];
    this.#relationships = new Map(
      links.map(({ attributes: { Id, Type = '', Target = '' } }) => [
        Id,
        { type: posix.basename(Type), path: posix.resolve('/', dir, Target).slice(1) },
      ]),
    );
    return this.#relationships;
  }
}
