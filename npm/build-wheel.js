// Builds the project's wheel into wheel/<hash>/. The hash keeps installers' caches from serving an older build.
"use strict";
const { spawnSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const project = path.dirname(__dirname);
const folder = path.join(__dirname, "wheel");
const building = path.join(folder, "building");
fs.rmSync(folder, { recursive: true, force: true });

const builders = [
  [path.join(project, ".venv", "bin", "uv"), "build", "--quiet", "--wheel", "--out-dir", building, project],
  ["uv", "build", "--quiet", "--wheel", "--out-dir", building, project],
  ["python3", "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", building, project],
];
if (!builders.some(([program, ...rest]) => spawnSync(program, rest, { stdio: ["ignore", 2, 2] }).status === 0)) {
  console.error("The wheel could not be built. Run `make setup` in the project's folder, then try again.");
  process.exit(1);
}
fs.rmSync(path.join(building, ".gitignore"), { force: true }); // uv leaves one, which npm would obey
const wheel = fs.readFileSync(path.join(building, fs.readdirSync(building)[0]));
fs.renameSync(building, path.join(folder, createHash("sha256").update(wheel).digest("hex").slice(0, 16)));
