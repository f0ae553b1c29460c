// Runs a config's model-graded assertions with the team's own promptfoo, for one JSON object a line.
// The first object says what to load. Each later one has a context, a response and variables.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const GRADED =
  /^(not-)?(llm-rubric|g-eval|model-graded-\w+|factuality|answer-relevance|context-\w+|search-rubric|agent-rubric)$/;
// Variables that promptfoo fills itself, and those that an assertion needs without naming them.
const FILLED = ["output", "rubric", "input", "completion", "criteria", "ideal", "env", "loop", "steps", "maxScore"];
const NEEDED = { "context-faithfulness": ["query", "context"], "context-relevance": ["query", "context"], "context-recall": ["context"] };
const UNREADABLE = /^(Could not extract JSON|.{0,40}produced (a )?malformed response|.{0,40}did not match expected|Error parsing|LLM-proposed)/i;

const send = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr); // promptfoo and the team's code log there

let promptfoo, base, defaults, shared, tests;
const providers = new Map();

async function load({ package: folder, config: file, assertion: wanted }) {
  const require = createRequire(path.join(folder, "package.json"));
  const manifest = JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8"));
  const parse = (name) => require("js-yaml").load(readFileSync(path.resolve(base, name), "utf8").replace(/^\uFEFF/, ""));
  const included = (value) =>
    typeof value === "string" && /^file:\/\/[^*]*\.(ya?ml|json)$/.test(value) ? parse(value.slice(7)) : value;
  process.chdir((base = path.dirname(file))); // promptfoo takes file:// paths from here
  require("dotenv").config({ quiet: true });
  const written = /\.[cm]?js$/.test(file) ? (await import(pathToFileURL(file))).default : parse(file);
  const config = resolved(written, written) ?? {};
  for (const [name, value] of Object.entries(config.env ?? {})) {
    process.env[name] = String(value).replace(/\{\{\s*env\.(\w+)\s*\}\}/g, (_, other) => process.env[other] ?? "");
  }
  promptfoo = await import(pathToFileURL(path.join(folder, manifest.exports["."].import)));
  defaults = included(config.defaultTest) ?? {};
  const listed = [config.tests ?? []].flat().map(included).flat();
  choose(listed.filter((test) => test && typeof test === "object"), included, wanted);

  const all = [...shared, ...tests.flatMap((test) => test.assert)];
  const used = JSON.stringify([shared, tests, defaults.options, defaults.provider, defaults.vars]);
  const files = [...used.matchAll(/"(?:file:\/\/|exec:|python:)([^"]+?)(?::\w+)?"/g)].map((found) => found[1]);
  const templates = [...all.flatMap((own) => [own.value, own.rubricPrompt]), defaults.options?.rubricPrompt];
  const variables = [...new Set([...templates.flatMap(variablesIn), ...all.flatMap((own) => NEEDED[own.type] ?? [])])];
  const known = (name) => name in (defaults.vars ?? {}) || tests.some((test) => name in (test.vars ?? {}));
  const settings = [...used.matchAll(/env\.(\w+)/g)].map((found) => found[1]).concat("OPENAI_BASE_URL", Object.keys(config.env ?? {}));
  const isSecret = (name) => /(KEY|TOKEN|SECRET|PASSWORD)S?$/i.test(name);
  const inline = [...used.matchAll(/"(?:apiKey|authorization)":"([^"{]+)"/gi)].map((found) => found[1]);
  return {
    version: manifest.version,
    identity: JSON.stringify([manifest.version, used, settings.map((name) => isSecret(name) || process.env[name])]),
    running: shared.length ? shared.map(nameOf).join(" and ") : "the assertions of the test that each item comes from",
    secrets: [...Object.keys(process.env).filter(isSecret).map((name) => process.env[name]), ...inline].filter((own) => own.length >= 8),
    files,
    variables,
    required: variables.filter((name) => !known(name)),
  };
}

// Returns a config with each {$ref: "#/path"} replaced by what it points to.
function resolved(value, root) {
  if (Array.isArray(value)) return value.map((own) => resolved(own, root));
  if (value?.constructor !== Object) return value;
  const { $ref, ...rest } = value;
  const local = typeof $ref === "string" && $ref.startsWith("#/");
  const target = local ? $ref.slice(2).split("/").reduce((own, key) => own?.[key], root) : undefined;
  if (target !== undefined) return Array.isArray(target) ? resolved(target, root) : resolved({ ...target, ...rest }, root);
  return Object.fromEntries(Object.entries(value).map(([key, own]) => [key, resolved(own, root)]));
}

// Sets `shared`, the assertions for every item, or else `tests`, which each have their own.
function choose(listed, included, wanted) {
  const graded = (test) =>
    [included(test.assert) ?? []].flat().map(included).flat()
      .flatMap((own) => (own.type === "assert-set" ? own.assert : own))
      .filter((own) => GRADED.test(own.type))
      .map((own) => ({ provider: test.options?.provider, rubricPrompt: test.options?.rubricPrompt, ...own }));
  tests = listed.map((test) => ({ vars: test.vars, assert: graded(test) })).filter((test) => test.assert.length);
  shared = graded(defaults);
  const all = [...new Map([...shared, ...tests.flatMap((test) => test.assert)].map((own) => [JSON.stringify(own), own])).values()];
  if (!all.length) throw new Error("it has no model-graded assertion, such as llm-rubric, in defaultTest or its tests");
  if (wanted !== null) {
    const found = all.find((own, place) => own.metric === wanted || String(place + 1) === String(wanted));
    const offered = all.slice(0, 10).map((own, place) => `${place + 1} (${nameOf(own)})`);
    if (!found) throw new Error(`assertion must be one of ${offered.join(", ")}`);
    shared = [found];
  } else if (!shared.length && new Set(tests.map((test) => JSON.stringify(test.assert))).size === 1) {
    shared = tests[0].assert;
  }
  if (shared.length) tests = [];
}

const nameOf = (assertion) => assertion.metric ?? assertion.type;

function variablesIn(template) {
  let text = typeof template === "string" ? template : JSON.stringify(template ?? "");
  if (/^file:\/\/.*\.(txt|md|j2|njk|json|ya?ml)$/.test(text)) text = readFileSync(path.resolve(base, text.slice(7)), "utf8");
  const local = [...text.matchAll(/\{%-?\s*(?:for|set)\s+([\w\s,]+?)\s*(?:\sin\s|=)/g)].flatMap((found) => found[1].split(/[\s,]+/));
  const names = [...text.matchAll(/\{\{-?\s*([A-Za-z_]\w*)/g)].map((found) => found[1]);
  return names.filter((name) => !FILLED.includes(name) && !local.includes(name));
}

// Returns the grader as promptfoo would load it, with its calls written to `calls`. The workbench does the retrying.
async function watched(provider, calls) {
  const given = provider?.text ?? provider;
  if (typeof given !== "string" && typeof given?.id !== "string") return provider;
  const key = JSON.stringify(given);
  if (!providers.has(key)) {
    const options = typeof given === "string" ? {} : given;
    const context = { basePath: base, options: { ...options, config: { ...options.config, maxRetries: 0 } } };
    const plain = /^(openai|azure|anthropic|openrouter|https?):/.test(given.id ?? given);
    providers.set(key, promptfoo.loadApiProvider(given.id ?? given, plain ? context : { basePath: base, options }));
  }
  const loaded = await providers.get(key);
  const callApi = async (prompt, ...rest) => {
    const call = { prompt };
    calls.push(call);
    return (call.reply = await loaded.callApi(prompt, ...rest));
  };
  const own = new Proxy(loaded, { get: (target, name) => (name === "callApi" ? callApi : target[name]) });
  return provider.text ? { ...provider, text: own } : own;
}

async function run(assertion, { context, response }, vars) {
  const calls = [];
  const provider = await watched(assertion.provider ?? defaults.options?.provider ?? defaults.provider, calls);
  const result = await promptfoo.assertions.runAssertion({
    prompt: context,
    assertion: { ...assertion, provider: undefined },
    test: { vars, options: { ...defaults.options, provider } },
    providerResponse: { output: response },
  });
  const last = calls.at(-1);
  const unreadable = UNREADABLE.test(result.reason ?? "") || (last?.reply && !last.reply.error && result.metadata?.graderError);
  const error = calls.find((call) => call.reply?.error)?.reply.error;
  if (error || (!unreadable && !last && (result.metadata?.graderError || /^API (call )?error/.test(result.reason)))) {
    throw new Error(error ?? result.reason);
  }
  const output = last?.reply?.output;
  return {
    ...result,
    unreadable: unreadable || (last && !output) ? `promptfoo could not read the grader's reply (${result.reason})` : undefined,
    reply: output ? (typeof output === "string" ? output : JSON.stringify(output)) : result.reason,
    sent: messagesIn(last?.prompt ?? result.metadata?.renderedGradingPrompt),
  };
}

function messagesIn(prompt) {
  try {
    return JSON.parse(prompt);
  } catch {
    return prompt;
  }
}

async function grade(request) {
  // An item's own test is the one with the most variables among the item's texts.
  const texts = new Set([request.context, ...Object.values(request.vars)].map((own) => own.trim()));
  const fits = (test) => Object.values(test.vars ?? {}).filter((own) => texts.has(String(own).trim())).length;
  const best = Math.max(1, ...tests.map(fits));
  const own = tests.filter((test) => fits(test) === best);
  if (!shared.length && new Set(own.map((test) => JSON.stringify(test.assert))).size !== 1) {
    return { unusable: "its tests have assertions of their own, and an item matches no one test. Choose one with assertion = 1" };
  }
  const assertions = shared.length ? shared : own[0].assert;
  const vars = { ...defaults.vars, ...own[0]?.vars, ...request.vars };
  const results = await Promise.all(assertions.map((assertion) => run(assertion, request, vars)));
  const total = (value) => results.reduce((sum, result, place) => sum + (value(result, assertions[place]) ?? 0), 0);
  const weights = total((_, assertion) => assertion.weight ?? 1);
  const names = assertions.map(nameOf).map((name, place, all) => (all.indexOf(name) === all.lastIndexOf(name) ? name : `${name} ${place + 1}`));
  return {
    score: weights ? total((result, assertion) => result.score * (assertion.weight ?? 1)) / weights : results[0].score,
    pass: results.every((result) => result.pass),
    criteria: results.length > 1 ? Object.fromEntries(results.map((result, place) => [names[place], result.score])) : undefined,
    unreadable: results.find((result) => result.unreadable)?.unreadable,
    reason: results.map((result) => result.reply).join("\n\n"),
    prompt: results[0].sent,
    tokens_in: total((result) => result.tokensUsed?.prompt),
    tokens_out: total((result) => result.tokensUsed?.completion),
  };
}

// Returns an error's message, with the HTTP status that says whether it may pass.
function failure(error) {
  const message = String(error?.message ?? error);
  const stated = message.match(/(?:error|exceeded): ([45]\d\d)\b/i)?.[1];
  const guessed = /rate.?limit/i.test(message) ? 429 : /fetch failed|ECONN|timed out|Request failed/i.test(message) ? 503 : undefined;
  return { error: message, status: stated ? Number(stated) : guessed };
}

createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const request = JSON.parse(line);
    const reply = await (request.config ? load(request) : grade(request)).catch(failure);
    send(JSON.stringify({ id: request.id, ...reply }) + "\n");
  })
  .on("close", () => process.exit(0));
