#!/usr/bin/env node
// Runs the wheel beside this file. It is always named by path: on the public index, the name is another project's.
"use strict";
const { spawn, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const tty = require("node:tty");

const COULD_NOT_RUN = 2;
const PYTHONS = ["python3", "python", "python3.15", "python3.14", "python3.13", "python3.12", "python3.11"];

function fail(message) {
  console.error(`agentboundary: ${message}`);
  process.exit(COULD_NOT_RUN);
}

// Standard input and output belong to the real command, so preparation uses neither.
function succeeds([program, ...rest], errors = "ignore") {
  return spawnSync(program, rest, { stdio: ["ignore", "ignore", errors] }).status === 0;
}

function bundledWheel() {
  const folder = path.join(__dirname, "wheel");
  if (!fs.existsSync(folder)) fail("this copy holds no wheel. Make the tarball with `npm pack` in the project's npm/ folder.");
  const [hash] = fs.readdirSync(folder);
  return { hash, file: path.join(folder, hash, fs.readdirSync(path.join(folder, hash))[0]) };
}

function privateEnvironment(home, requirement) {
  const isRecent = (python) => succeeds([python, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]);
  const python = PYTHONS.find(isRecent);
  if (!python) fail("Python 3.11 or newer is needed and was not found. Install Python or uv, then try again.");
  console.error("agentboundary: setting up a private Python environment; this happens once.");
  const folder = fs.mkdtempSync(path.join(home, "venv-"));
  const own = path.join(folder, process.platform === "win32" ? "Scripts" : "bin", "python");
  const install = [own, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", requirement];
  if (!succeeds([python, "-I", "-m", "venv", folder], "inherit") || !succeeds(install, "inherit")) {
    fs.rmSync(folder, { recursive: true, force: true });
    fail("the Python environment could not be set up; see above. On Debian and Ubuntu, python3-venv is needed.");
  }
  return [own, "-P", "-m", "agentboundary"];
}

// Installing is a step of its own, so that its failure is never taken for the command's exit status.
function install(home, requirement) {
  const runners = [
    ["uvx", "--quiet", "--from", requirement, "agentboundary"],
    ["pipx", "run", "--quiet", "--spec", requirement, "agentboundary"],
  ];
  const works = (runner) => succeeds([runner[0], "--version"]) && succeeds([...runner, "version"], "inherit");
  return runners.find(works) ?? privateEnvironment(home, requirement);
}

function launch([program, ...rest], whenMissing) {
  const child = spawn(program, [...rest, ...process.argv.slice(2)], { stdio: "inherit" });
  // A terminal sends its own signals to the child too, and a second Ctrl-C often means more than the first.
  const fromKeyboard = [0, 1, 2].some(tty.isatty) ? ["SIGINT", "SIGQUIT"] : [];
  for (const signal of ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => fromKeyboard.includes(signal) || child.kill(signal));
  }
  child.on("error", whenMissing);
  child.on("exit", (status, signal) => {
    if (!signal) process.exit(status);
    process.removeAllListeners(signal);
    process.exitCode = 128 + os.constants.signals[signal];
    process.kill(process.pid, signal);
  });
}

function main() {
  const extras = process.env.AGENTBOUNDARY_EXTRAS ?? "";
  if (!/^[a-z,]*$/.test(extras)) fail("AGENTBOUNDARY_EXTRAS must be a list such as sandbox,server.");
  process.env.AGENTBOUNDARY_EXTRAS = extras; // so that the command can say how to add one
  const wheel = bundledWheel();
  const requirement = extras ? `${wheel.file}[${extras}]` : wheel.file;
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache");
  const home = path.join(cache, "agentboundary", "npm", `${wheel.hash}-${extras || "base"}`);
  const record = path.join(home, "command.json");

  const installAndLaunch = () => {
    fs.mkdirSync(home, { recursive: true });
    const command = install(home, requirement);
    fs.writeFileSync(`${record}.${process.pid}`, JSON.stringify({ requirement, command }));
    fs.renameSync(`${record}.${process.pid}`, record);
    launch(command, (error) => fail(error.message));
  };
  const known = fs.existsSync(record) && JSON.parse(fs.readFileSync(record, "utf8"));
  if (known && known.requirement === requirement) launch(known.command, installAndLaunch);
  else installAndLaunch();
}

process.on("uncaughtException", (error) => fail(error.message));
main();
