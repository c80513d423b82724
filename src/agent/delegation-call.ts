import type { Children } from './children.ts';
import type { Delivery, LoopContext, StepResult, Stopped, Task, ToolCallRef } from './context.ts';

/** One call of the `delegate` or `task` tool, and the agent that made it. */
export interface DelegationCall {
  context: LoopContext;
  parent: Task;
  children: Children;
  key: string;
  at: ToolCallRef;
  /** The key of the turn that will read the answer. */
  readIn: string;
  request: StepResult<'request'>;
}

/** The answer to such a call. A call with `faults` has done nothing. */
export type Answer = Stopped | { faults: string[] } | { text: string; results?: Delivery[] };
