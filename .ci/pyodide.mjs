// Runs a Python script under Pyodide, in this clone: node .ci/pyodide.mjs FOLDER SCRIPT [arguments ...]
// FOLDER holds node_modules/pyodide and the wheels to load. The script finds it under the same path.
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, ...command] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(resolve(folder, "node_modules/pyodide/pyodide.mjs")));
const pyodide = await loadPyodide();
const wheels = readdirSync(folder).filter((name) => name.endsWith(".whl"));
await pyodide.loadPackage(wheels.map((name) => resolve(folder, name)), { messageCallback() {} });
pyodide.mountNodeFS("/clone", process.cwd());
pyodide.mountNodeFS(resolve(folder), resolve(folder));
pyodide.globals.set("command", pyodide.toPy(command));
process.exitCode = pyodide.runPython(`
import os, runpy, sys, traceback

os.chdir("/clone")
sys.path.insert(0, "/clone")
sys.argv, status = command, 0
try:
    runpy.run_path(command[0], run_name="__main__")
except SystemExit as stop:
    status = int(stop.code or 0)
except Exception:
    traceback.print_exc()
    status = 1
status
`);
