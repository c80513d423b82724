#!/usr/bin/env node
import { main } from './main.ts';
import { watchOutput } from './watch-output.ts';

watchOutput();
process.exitCode = await main(process.argv.slice(2));
