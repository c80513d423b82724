import type { Brief } from './brief.ts';
import type { ShownPassages } from './claim.ts';
import type { Ref } from './json.ts';
import type { AssistantMessage, PromptHead } from './message.ts';

/** A passage or a child's result, marked off as data. It may be cut to fit, and then says so. */
export interface Section {
  tag: 'passage' | 'result' | 'table';
  attributes: Record<string, string>;
  text: string;
  /** Where the whole text is, for an agent that can read on. */
  whole?: Ref<ToolOutput>;
  /** The length before the cut. */
  cutFrom?: number;
}

/** What a tool gave. */
export interface ToolOutput {
  text: string;
  shown?: ShownPassages[];
}

/** A message as it is stored. The run id is put in only when it is sent, so that equal work has equal references. */
export type Entry =
  | {
      role: 'user';
      /** Comes after the brief and the sections. */
      text: string;
      brief?: Pick<Brief, 'boundaryId' | 'parentId' | 'scope' | 'task'> & { scopeCut?: string };
      sections?: Section[];
      shown?: ShownPassages[];
      /** Compaction keeps it word for word. */
      binding?: true;
      /** Tools that were called in turns that compaction left out. */
      called?: string[];
    }
  | AssistantMessage
  | ToolEntry;

export interface ToolEntry {
  role: 'tool';
  callId: string;
  name: string;
  output: Ref<ToolOutput>;
  isError?: true;
}

/** A transcript only grows: each link names the one before it, so nothing is stored twice. */
export type Transcript = ({ head: Ref<PromptHead> } | { before: Ref<Transcript> }) & {
  entries: Entry[];
  /** The provider's count for everything up to here. */
  tokens?: number;
};
