/** What a person says to a pending call. */

/** What a person says to an approval or a question. */
export type Reply = { approve: true } | { refuse: string } | { answer: unknown } | { later: true };

/** Makes replies. */
export const Reply = {
  /** The call may be made, with exactly the inputs that were shown. */
  approve: (): Reply => ({ approve: true }),
  /** The call or the question fails with `denied`. */
  refuse: (reason = "it was refused"): Reply => ({ refuse: reason }),
  /** The answer to a question. */
  answer: (value: unknown): Reply => ({ answer: value ?? null }),
  /** Nobody can say now. The run is suspended once it has nothing else to do. */
  later: (): Reply => ({ later: true }),
};

/** Keeps a mistake, such as a bare `true`, from passing as "later". */
export function checkedReply(reply: unknown): Reply {
  const given = Object(reply) as Record<string, unknown>;
  if (typeof given.refuse === "string") return Reply.refuse(given.refuse);
  if ("answer" in given) return Reply.answer(given.answer);
  if (given.approve === true) return Reply.approve();
  if (given.later === true) return Reply.later();
  throw new TypeError("a reply is Reply.approve(), Reply.refuse(reason), Reply.answer(value) or Reply.later()");
}
