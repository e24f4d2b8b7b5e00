/** One setting. Quorate parses what people type, and `read` turns the result into a `Value`. */
export interface Setting<Value> {
  readonly declaration: { type: string; default: string; about: string; choices?: readonly string[] };
  read(value: unknown): Value;
}

function plain<Value>(type: string, fallback: Value, about: string, choices?: readonly string[]): Setting<Value> {
  return { declaration: { type, default: String(fallback), about, choices }, read: (value) => value as Value };
}

export function boolean(fallback: boolean, about: string): Setting<boolean> {
  return plain("boolean", fallback, about);
}

export function integer(fallback: number, about: string): Setting<number> {
  return plain("integer", fallback, about);
}

/** People may write `0.1` or `10%`. */
export function ratio(fallback: number, about: string): Setting<number> {
  return plain("ratio", fallback, about);
}

export function text(fallback: string, about: string): Setting<string> {
  return plain("text", fallback, about);
}

/** The first of `words` is the default. */
export function choice<const Word extends string>(words: readonly [Word, ...Word[]], about: string): Setting<Word> {
  return plain("text", words[0], about, words);
}

/** People write `1.5s`, and the protocol gets milliseconds. */
export function duration(fallbackMs: number, about: string): Setting<number> {
  return { declaration: { type: "duration", default: `${fallbackMs}ms`, about }, read: (us) => (us as number) / 1000 };
}
