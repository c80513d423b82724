export { Agent, type AgentOptions, delegateTool, taskTool } from './api/agent.ts';
export { Conversation } from './api/conversation.ts';
export type { Engine } from './api/drive.ts';
export { askRun, confirm, correct, exportRun, loadJob, plan, resume, run, stream } from './api/library.ts';
export type { AskOptions, CommonOptions, ConversationOptions, ResumeOptions, RunOptions } from './api/options.ts';
export type { RunStream } from './api/run-stream.ts';
export type { Claim, SourceSpec } from './boundary/claim.ts';
export type { Predicate as ClaimPredicate } from './boundary/constraint.ts';
export { BrieftreeError, type ErrorCode } from './boundary/errors.ts';
export type { Hooks } from './boundary/hooks.ts';
export type { Json, JsonObject, Ref } from './boundary/json.ts';
export type { ModelSettings, ReasoningEffort } from './boundary/model-settings.ts';
export type { Cause, Outcome } from './boundary/outcome.ts';
export type { Location as SourceLocation, Passage } from './boundary/passage.ts';
export type { Estimate, Limits, SandboxSettings, ToolSpec } from './boundary/spec.ts';
export type { Usage } from './boundary/usage.ts';
export type { Cell } from './cells/cell.ts';
export type {
  CsvScope,
  Groups as ScopeGroups,
  InferReturn,
  Job,
  JobAgentType,
  JobCheck,
  JobConstraint,
  JobQuestion,
  JobSource,
  JobTool,
  Returns as ReturnSchema,
  Role,
} from './job/job.ts';
export type { EventWithContent as RunEvent } from './journal/event-content.ts';
export type { Approval, RunStatus } from './journal/events.ts';
export type { StoreOptions } from './journal/open-store.ts';
export type { CustomProviders, LanguageModel, Prices } from './models/model.ts';
export type { Advice as PlanAdvice } from './plan/advice.ts';
export type { Assumption as PlanAssumption, Plan, PlannedDesign, PlanOptions } from './plan/plan.ts';
export type { ExportFormat } from './report/export.ts';
export type { BoundarySummary, FoundClaim, RunResult } from './report/summary.ts';
export type { Approve } from './runtime/runtime.ts';
export type { WebSettings } from './sources/web/settings.ts';
export { codingTools, defaultTools } from './tools/built-in.ts';
export { defineTool, type ToolDefinition as DefineToolOptions } from './tools/define.ts';
export { registerTool, type ToolFactory } from './tools/registry.ts';
export type { AgentContext, McpServers, Tool, ToolContext } from './tools/tool.ts';
