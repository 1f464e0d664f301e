// Run a fit and the demo in Pyodide. The argument is a folder with node_modules and minilin.pyz.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const folder = resolve(process.argv[2]);
const { loadPyodide } = createRequire(`${folder}/`)("pyodide");
const printed = [];
const pyodide = await loadPyodide({ stdout: (line) => printed.push(line) });
pyodide.FS.writeFile("/minilin.pyz", readFileSync(`${folder}/minilin.pyz`));

const status = pyodide.runPython(`
import sys
sys.path.insert(0, "/minilin.pyz")
import minilin
from minilin.cli.main import main
print(minilin.fit(*minilin.stopping_distances()).coefficients)
main(["demo"])
`);
assert.equal(status, 0);
assert.equal(printed[0], "[-9.5, 0.625]");
assert.match(printed.slice(1).join("\n"), /normal equation/i);
console.log("pyodide: 1 passed, 0 failed");
