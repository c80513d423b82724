import manifest from 'brieftree/package.json' with { type: 'json' };

/** This package's package.json. It is imported and not read from disk, so that a bundler takes it along. */
export const MANIFEST: {
  name: string;
  version: string;
  engines: { node: string };
  peerDependencies: Record<string, string>;
} = manifest;

/** A bundle holds the code and none of the package's other files. In CommonJS, `import.meta` is empty. */
export const IS_BUNDLED: boolean = !/\/this-package\.[jt]s(?:\?|$)/.test(import.meta.url ?? '');

/** The file from which installed packages are looked up. */
export const LOOKUP_BASE: string = import.meta.url ?? __filename;
