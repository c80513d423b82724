import { type CallToolResult, fromJsonSchema, McpServer, type ServerContext } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { plan } from '../api/library.ts';
import type { CommonOptions } from '../api/options.ts';
import type { Limits } from '../boundary/spec.ts';
import { loadAgentFiles } from '../job/agent-files.ts';
import { DEFAULT_MAX_CHILDREN } from '../job/agent-type.ts';
import { withStore } from '../journal/open-store.ts';
import { describeDelegateTool } from '../prompts/loop-tool-definitions.ts';
import { describeRuntimeTools } from '../prompts/runtime-tool-definitions.ts';
import { explainClaim } from '../report/explain-claim.ts';
import { ClientDelegation, type DelegationOptions } from './delegation.ts';
import { ClientJobs, type JobOptions } from './jobs.ts';
import { withProgress } from './progress.ts';
import { createJsonResult, createTextResult } from './results.ts';
import { ServerLimits } from './server-limits.ts';

export interface ServerOptions extends DelegationOptions, JobOptions {
  version: string;
  limits: Limits;
}

const JOB_PATH = z.string().describe("The path of a job file, inside the server's workspace.");

/** Creates the state that all the MCP servers of one process share. `close` resolves once every run has ended. */
export async function createMcpService(
  options: ServerOptions,
): Promise<{ server(): McpServer; close(): Promise<void> }> {
  const { workspace, home, model, version, yes, maxChildren = DEFAULT_MAX_CHILDREN } = options;
  const serverLimits = new ServerLimits(options.limits);
  const delegation = new ClientDelegation(options);
  const jobs = new ClientJobs(options, serverLimits);
  // As the root, the client needs `read_result` for a sub-agent's result that was cut to fit.
  // Each of its calls is a whole task of the root, so it cannot leave a sub-agent in the background.
  const offers = [
    describeDelegateTool({ maxChildren, types: (await loadAgentFiles(workspace)).agents }, { background: false }),
    ...describeRuntimeTools(['read_result']),
  ];

  /**
   * Runs work that calls a model. The work is cancelled with its request, counts against the limits and reports
   * progress.
   */
  function runWithinLimits(
    context: ServerContext,
    work: (common: CommonOptions) => Promise<CallToolResult>,
  ): Promise<CallToolResult> {
    const { signal } = context.mcpReq;
    return withProgress(context, (report) =>
      serverLimits.enqueue(() => {
        signal.throwIfAborted();
        const onEvent: CommonOptions['onEvent'] = (event) => {
          serverLimits.recordEvent(event);
          report(event);
        };
        return work({ home, signal, onEvent });
      }),
    );
  }

  function server(): McpServer {
    const mcp = new McpServer({ name: 'brieftree', version });

    const planTool = {
      description: 'Says what a job file would cost, flat and as a tree, and which shape to use. It calls no model.',
      inputSchema: z.strictObject({ job: JOB_PATH }),
      annotations: { readOnlyHint: true },
    };
    mcp.registerTool('plan', planTool, ({ job }, context) =>
      withProgress(context, async () => createJsonResult(await plan(await jobs.load(job), { model, home }))),
    );

    const runTool = {
      description:
        'Runs a job file: a tree of agents whose claims are checked against their sources. Gives the report. It calls a model, which may cost money.',
      inputSchema: z.strictObject({
        job: JOB_PATH,
        flat: z.boolean().optional().describe('Leave out the supervisors.'),
        only: z.string().optional().describe('Run this one item.'),
        reuse: z.boolean().optional().describe('Take unchanged results from earlier runs.'),
      }),
    };
    mcp.registerTool('run', runTool, ({ job, ...shape }, context) =>
      runWithinLimits(context, (common) => jobs.run(job, { ...shape, ...common })),
    );

    const resumeTool = {
      description:
        'Continues the run of a job that timed out, was cancelled or failed, and gives the report. No recorded model call is paid for again.',
      inputSchema: z.strictObject({
        run: z.string().optional().describe('A run id. By default, the latest run of a job.'),
      }),
    };
    mcp.registerTool('resume', resumeTool, ({ run }, context) =>
      runWithinLimits(context, (common) => jobs.resume(run, common)),
    );

    for (const { name, description, input: schema } of offers) {
      mcp.registerTool(name, { description, inputSchema: fromJsonSchema(schema) }, (input, context) =>
        runWithinLimits(context, async (common) => {
          // A client cannot return to a waiting call, so without --yes the call is denied and its agent continues.
          const settings = { limits: serverLimits.narrow({}, delegation.id), approve: () => yes === true };
          const { text, isError } = await delegation.call(name, input, { ...settings, ...common });
          return { ...createTextResult(text), isError };
        }),
      );
    }

    const whyTool = {
      description:
        "Gives a claim's statement, the passage in which it was found, its source and each boundary that it crossed.",
      inputSchema: z.strictObject({
        claim: z.string().describe("Its id, from a report's footnotes."),
        run: z.string().optional().describe('A run id. By default, the latest.'),
      }),
      annotations: { readOnlyHint: true },
    };
    mcp.registerTool('why', whyTool, ({ claim, run: name }) =>
      withStore({ home }, async (store) => createJsonResult(await explainClaim(store, claim, name))),
    );
    return mcp;
  }

  return { server, close: () => serverLimits.enqueue(() => delegation.close()) };
}
