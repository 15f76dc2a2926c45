// Translates the lines of standard input, one at a time, with Marian itself as Bergamot compiles it for browsers.
//   node firefox_bergamot.mjs PACKAGE_DIR MODEL_DIR
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [packageFolder, modelFolder] = process.argv.slice(2);
// The package calls itself a module, but its worker is written with require().
writeFileSync(join(packageFolder, "worker", "package.json"), '{"type": "commonjs"}');
const { BatchTranslator, TranslatorBacking } = await import(pathToFileURL(join(packageFolder, "translator.js")));

const read = (pattern) =>
  readdirSync(modelFolder)
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => new Uint8Array(readFileSync(join(modelFolder, name))).buffer);

// Replaces both of the methods that would reach the network.
class FolderBacking extends TranslatorBacking {
  async loadModelRegistery() {
    return [{ from: "en", to: "de" }];
  }

  async loadTranslationModel() {
    return { model: read(/^model/)[0], shortlist: read(/^lex/)[0], vocabs: read(/spm$/), config: {} };
  }
}

const options = { workers: 1, batchSize: 1 };
const translator = new BatchTranslator(options, new FolderBacking(options));
for (const text of readFileSync(0, "utf8").trim().split("\n")) {
  console.log((await translator.translate({ from: "en", to: "de", text, html: false })).target.text);
}
translator.delete();
