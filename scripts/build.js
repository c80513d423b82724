// Usage: node scripts/build.js [OUT_DIR] [TSC_FLAG…]
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { buildSync } from 'esbuild';

const [out = 'dist', ...flags] = process.argv.slice(2);

rmSync(out, { recursive: true, force: true });
for (const project of ['.', 'src/viewer/browser']) {
  const args = ['node_modules/typescript/bin/tsc', '-p', project, '--outDir', out, ...flags];
  execFileSync(process.execPath, args, { stdio: 'inherit' });
}
// A compiled file is never replaced: src/ has a parser-thread.js that is only for running from source.
cpSync('src', out, { recursive: true, force: false, filter: (path) => !/\.ts$|tsconfig\.json$/.test(path) });
chmodSync(`${out}/cli/bin.js`, 0o755);

// A user's bundler copies no files, so the assets of the HTML report become part of the module that reads them.
const assets = readdirSync('src/report/html')
  .filter((name) => /\.(css|js)$/.test(name))
  .map((name) => [name, readFileSync(`src/report/html/${name}`, 'utf8')]);
const reader = `const ASSETS = new Map(${JSON.stringify(assets)});\nexport const readAsset = async (name) => ASSETS.get(name);\n`;
writeFileSync(`${out}/report/html/assets.js`, reader);

// The OpenTelemetry SDK takes 25 MB to install, so the part that the command line uses is bundled in its place.
buildSync({
  entryPoints: [`${out}/cli/tracing.js`],
  outfile: `${out}/cli/tracing.js`,
  allowOverwrite: true,
  bundle: true,
  platform: 'node',
  format: 'esm',
  mainFields: ['module', 'main'],
  conditions: ['module'],
  nodePaths: ['node_modules'],
  external: ['@opentelemetry/api', '../boundary/errors.js', './output.js'],
  banner: { js: '// Includes code from The OpenTelemetry Authors, under the licence in tracing.LICENSE.' },
});
cpSync('node_modules/@opentelemetry/sdk-trace/LICENSE', `${out}/cli/tracing.LICENSE`);
