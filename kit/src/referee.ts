import type { Command, Invariant, Member, Observation, Observe } from "./types.js";

interface Violation {
  invariant: string;
  message: string;
}

/** The protocol's own invariants during one run. It alone sees what all the nodes do. */
export class Referee {
  private readonly observers: [string, Observe][];
  private readonly commands: Map<number, Command> = new Map();

  constructor(invariants: readonly Invariant[] = []) {
    this.observers = invariants.map((invariant) => [invariant.name, invariant.begin()]);
  }

  /** Invariants get copies, so that the protocol cannot change what they remember. */
  see(observation: Observation): Violation[] {
    if (this.observers.length === 0) return [];
    const text = JSON.stringify(observation);
    if (observation.type === "command") this.commands.set(observation.id, JSON.parse(text));
    return this.observers.flatMap(([invariant, observe]) => {
      const message = verdict(observe, JSON.parse(text));
      return message === undefined ? [] : [{ invariant, message }];
    });
  }

  /** Quorate itself refuses an answer to a command that nobody was given. */
  seeAnswer(by: Required<Member>, id: number, data: unknown): Violation[] {
    const command = this.commands.get(id);
    return command ? this.see({ type: "answer", by, id, name: command.name, asked: command.data, data }) : [];
  }
}

function verdict(observe: Observe, observation: Observation): string | undefined {
  try {
    const message = observe(observation);
    return typeof message === "string" ? message : undefined;
  } catch (error) {
    return String(error);
  }
}
