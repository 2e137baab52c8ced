// An interval as people type it, and the arguments of /loop. What could be read in two ways is refused.

/** @typedef {{prompt: string, every?: string, watch?: string, match?: string}} Settings */

export const USAGE = "Use /loop [5m] [on `COMMAND`] PROMPT, /loop status or /loop stop.";
const HOW_TO_FIX = 'Put the interval first, as in /loop 5m PROMPT. For no interval, put the prompt in "quotes".';

/** @type {Record<string, number>} */
const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
/** @type {Record<string, number>} */
const NUMBERS = {
  ...Object.fromEntries("one two three four five six seven eight nine ten".split(" ").map((word, i) => [word, i + 1])),
  ...{ "half an": 0.5, "half a": 0.5, half: 0.5, an: 1, a: 1, twelve: 12, fifteen: 15, twenty: 20, thirty: 30 },
};
const UNIT = "(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week)s?";
const PART = `(?:(\\d+(?:\\.\\d+)?|\\.\\d+)[ -]?(${UNIT}|[smhdw])|(${Object.keys(NUMBERS).join("|")})[ -](${UNIT}))(?![a-z])`;
const LENGTH = `${PART}(?:(?:,? and |, | )?${PART})*`;
// "Every second file" and "a second look" name no interval.
const INTERVAL = `(?:(?:once )?(?:every|each)|once(?: per| an?)?) (?:${LENGTH}|(?!sec)${UNIT})|hourly|daily|weekly|(?=[.\\d])${LENGTH}`;

/** @param {string} source */
const pattern = (source) => new RegExp(source.replaceAll(/ (?![^[]*\])/g, "(?:\\s+)"), "is");
const FIRST = pattern(`^(?<every>${INTERVAL})(?:[,:]? |$)(?<rest>.*)`);
const LAST = pattern(`^(?<rest>.*?),? (?<every>${INTERVAL})[.!]?$`);
// Before a length of time, these words make it part of the task: "until the build takes 30s".
const TASK_WORD = pattern(
  "(?:\\b(?:until|for|in|within|under|over|below|above|than|to|of|at|by|after|before|last|past|next|is|are|takes?|" +
    "wait|sleep|timeout|about|and|or|not|the)|[<>=~])$",
);
const TIMING = pattern(
  `\\b(?:every|each|per|once|twice|times)(?: \\S+){0,3} (?:${UNIT}|morning|evening|night|month)\\b|` +
    `\\bevery \\d|\\b(?:hourly|daily|nightly|weekly|monthly)\\b|\\b${PART}|\\d[ -]?(?:[ap]m|min\\w+)\\b`,
);

/**
 * @param {string} interval
 * @returns {number}
 */
export function milliseconds(interval) {
  const text = interval.trim().toLowerCase().replace(/\s+/g, " ");
  const parts = [...text.matchAll(new RegExp(PART, "g"))].map(([, digits, unit, word, longUnit]) => ({
    count: digits ? Number(digits) : NUMBERS[word],
    unit: UNIT_MS[(unit ?? longUnit)[0]],
  }));
  if (parts.length === 0) parts.push({ count: 1, unit: UNIT_MS[text.split(" ").at(-1)?.[0] ?? ""] });
  const length = parts.reduce((sum, { count, unit }) => sum + count * unit, 0);
  const isInOrder = parts.slice(1).every(({ unit }, before) => unit < parts[before].unit);
  if (pattern(`^(?:${INTERVAL}|${LENGTH}|${UNIT})$`).test(text) && isInOrder && length >= UNIT_MS.s) return length;
  throw new Error(`${interval} is no interval. Write a second or more, as 30s, 5m, 1h30m or 1d.`);
}

/**
 * An interval in its short form, such as 1h30m.
 * @param {string} interval
 */
export function shortForm(interval) {
  let rest = milliseconds(interval);
  const parts = [..."dhms"].map((unit) => {
    const count = unit === "s" ? rest / UNIT_MS.s : Math.floor(rest / UNIT_MS[unit]);
    rest -= count * UNIT_MS[unit];
    return count ? `${count}${unit}` : "";
  });
  return parts.join("");
}

/** @param {string} text */
function leadingInterval(text) {
  const { every, rest = text } = text.match(FIRST)?.groups ?? {};
  return { every, rest };
}

/** @param {string} text */
function trailingInterval(text) {
  const { every, rest } = text.match(LAST)?.groups ?? {};
  if (!every || TASK_WORD.test(rest)) return { every: undefined, rest: text };
  // With no "every", the length must stand clear of other numbers and times. "Fix the flaky 404s" has no interval.
  const isPlain =
    /^(?:every|each|once)/i.test(every) || !(/\d$/.test(rest) || TIMING.test(rest) || /^\d{3}s/.test(every));
  return isPlain ? { every, rest } : { every: undefined, rest: text };
}

/**
 * @param {string} prompt
 * @param {string | undefined} every
 * @param {string | undefined} watch
 */
function refuseIfUnclear(prompt, every, watch) {
  const [word] = prompt.split(/\s/);
  if (/^on\s*[`'"]/.test(prompt) || (!every && !watch && /\bon\s+`[^`]+`\.?$/.test(prompt))) {
    throw new Error(`Put the command to watch before the prompt and between backticks, or quote the prompt. ${USAGE}`);
  }
  if (/^(?:stop|cancel|off|status)$/i.test(prompt)) throw new Error(`/loop ${prompt} takes no interval.`);
  if (every && /^(?:and|or|to|for|-)\s+(?:\d|an?\s)/i.test(prompt)) {
    throw new Error(`No loop was started, since more timing follows ${every}. ${HOW_TO_FIX}`);
  }
  if (every) return;
  if (/\b(?:\d+|two|three|five|ten) (?:times|rounds)\b/i.test(prompt)) {
    throw new Error("A loop does not count rounds for you. Quote the prompt to leave the counting to the model.");
  }
  if (/^[-*\d]/.test(word)) throw new Error(`${word} is no interval. ${HOW_TO_FIX}`);
  const timing = prompt.match(TIMING)?.[0];
  if (timing) throw new Error(`No loop was started, since "${timing}" may or may not be its interval. ${HOW_TO_FIX}`);
  const isCommand = /^[^\s/]+$|^(?:stop|cancel|end|off|quit|kill|abort|pause|resume|status|help)\b/i.test(prompt);
  if (isCommand && !watch) throw new Error(`No loop was started: "${word}" is no command. ${USAGE} ${HOW_TO_FIX}`);
}

/**
 * @param {string} args
 * @returns {Settings}
 */
export function parseLoop(args) {
  const first = leadingInterval(args);
  const [, watch, afterWatch] = first.rest.match(/^(?:on\s+`([^`]+)`\s*)?(.*)$/s) ?? [];
  const second = leadingInterval(afterWatch);
  const quoted = /^(["'“])(.+)(?:\1|”)$/s;
  const last = quoted.test(second.rest) ? { every: undefined, rest: second.rest } : trailingInterval(second.rest);
  const intervals = [first.every, second.every, last.every].filter((every) => every !== undefined);
  if (intervals.length > 1) {
    throw new Error(`No loop was started: it has two intervals, ${intervals.join(" and ")}. Quote the prompt.`);
  }
  const [every] = intervals.map(shortForm);
  const prompt = last.rest.replace(quoted, "$2").trim();
  if (!prompt) throw new Error(`A loop needs a prompt. ${USAGE}`);
  if (!quoted.test(last.rest)) refuseIfUnclear(prompt, every, watch);
  return { prompt, every, watch };
}
