import type { Brief } from './brief.ts';
import type { ShownPassages } from './claim.ts';
import type { Image } from './image.ts';
import type { Ref } from './json.ts';
import type { AssistantMessage, PromptHead } from './message.ts';
import type { Result } from './outcome.ts';

/**
 * A passage, an outline, a child's result or a table, which a prompt wraps in tags to mark it as data. A section that
 * is cut to fit says so.
 */
export interface Section {
  tag: 'passage' | 'outline' | 'result' | 'table';
  attributes: Record<string, string>;
  text: string;
  /** The uncut text, for an agent that has the `read_result` tool. */
  whole?: Ref<ToolOutput>;
  /** The length before the cut. */
  cutFrom?: number;
}

/** The output of a tool call, with any passages that it showed. */
export interface ToolOutput {
  text: string;
  shown?: ShownPassages[];
  images?: Ref<Image>[];
}

/** Says that an agent has received the messages of a mailbox up to this number. */
export interface Receipt {
  mailbox: string;
  number: number;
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
      images?: Ref<Image>[];
      /** The results that the root's table was built from. */
      below?: Ref<Result>[];
      /** Marks a message that adds constraints. Compaction keeps it word for word. */
      binding?: true;
      /** Tools that were called in turns that compaction left out. */
      called?: string[];
      /** Marks a message that was sent while the agent worked. */
      receipt?: Receipt;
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

/**
 * A transcript is a linked list that only grows. Each link holds new entries and refers to the link before it, so
 * nothing is stored twice.
 */
export type Transcript = ({ head: Ref<PromptHead> } | { before: Ref<Transcript> }) & {
  entries: Entry[];
  /** The provider's token count for the transcript up to the end of this link. */
  tokens?: number;
};
