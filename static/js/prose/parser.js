// The Markdown dialect of answers. Whatever markdown-it would drop is kept as text.
import cjkFriendly from "../../vendor/markdown-it-cjk-friendly/index.js";
import footnotes from "../../vendor/markdown-it-footnote/index.mjs";
import markdownIt from "../../vendor/markdown-it/markdown-it.esm.min.mjs";
import { tex } from "./tex.js";
import { pathIn } from "./workspace.js";

// This is below markdown-it's own limit of 100, at which it drops the rest of the text.
export const MAX_DEPTH = 60;
const MAX_TOKENS = 50_000;
const LINE_BREAK = /<br ?\/?>/iy;

export const isAllowedLink = (address) => /^(https?:\/\/|mailto:)/i.test(address);

const parser = markdownIt({ linkify: true }).use(cjkFriendly).use(footnotes).use(tex);
// A footnote stays where it was written, whether or not anything refers to it.
parser.disable(["footnote_tail", "footnote_inline"]);
parser.validateLink = (address) => isAllowedLink(address) || pathIn(address) !== null;
// An address is shown as it was written.
parser.normalizeLinkText = String;
parser.block.ruler.before("table", "past_limits", pastLimits);
parser.inline.ruler.before("html_inline", "line_break", lineBreak);
// Of names without a scheme only this kind is a link, since "main.py" could be a domain too.
parser.linkify.add("www.", {
  validate: (text, start) => /^[\w-]+(\.[\w-]+)+(\/([\w./?=&%#~+-]*[\w/])?)?/.exec(text.slice(start))?.[0].length ?? 0,
  normalize: (match) => (match.url = `https://${match.url}`),
});

function pastLimits(state, line, endLine) {
  if (state.tokens.length > MAX_TOKENS) {
    state.line = endLine;
    return true;
  }
  if (state.level < MAX_DEPTH) return false;
  state.line = line + 1;
  state.push("plain", "p", 0).content = state.getLines(line, state.line, state.blkIndent, false);
  return true;
}

function lineBreak(state, silent) {
  LINE_BREAK.lastIndex = state.pos;
  if (!LINE_BREAK.test(state.src) || LINE_BREAK.lastIndex > state.posMax) return false;
  if (!silent) state.push("hardbreak", "br", 0);
  state.pos = LINE_BREAK.lastIndex;
  return true;
}

// A row's surplus cells join its last one.
function keepSurplus(line, cells) {
  const written = line.replace(/^[\s>]*\|?/, "").trimEnd().replace(/(?<!\\)\|$/, "").split(/(?<!\\)\|/);
  if (written.length > cells.length) cells.at(-1).content = written.slice(cells.length - 1).join("|").trim();
}

// Returns the block tokens, the links and footnotes that they define, and the text past the limit.
export function parseBlocks(source) {
  const definitions = {};
  const tokens = [];
  const lines = source.split("\n");
  parser.block.parse(source, parser, definitions, tokens);
  let rest = "";
  if (tokens.length > MAX_TOKENS) {
    const cut = Math.max(tokens.findLastIndex((token, index) => token.map && index <= MAX_TOKENS), 0);
    rest = lines.slice(cut && tokens[cut].map[0]).join("\n");
    tokens.length = cut;
  }
  let rowStart = 0;
  tokens.forEach((token, index) => {
    if (token.type === "tr_open") rowStart = index;
    if (token.type === "tr_close" && tokens[index - 1].tag === "td") {
      keepSurplus(lines[tokens[rowStart].map[0]], tokens.slice(rowStart, index).filter((each) => each.children));
    }
    if (token.type === "reference_definition") {
      token.content = lines.slice(...token.map).join("\n").replace(/^[^[]*/, "");
    }
  });
  return { tokens, definitions, rest };
}

export const parseInline = (source, definitions) => parser.parseInline(source, definitions)[0].children;
