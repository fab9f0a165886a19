// Uses the MCP server through the official SDK's client, which checks each message's schema.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import test from "node:test";
import { Client as NewClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as NewTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const command = `${process.env.MLIRSH_BUILD}/bin/mlirsh`;
const faulty = `${process.env.MLIRSH_BUILD}/test/mlirsh-faulty`;
const read = (name) => fs.readFileSync(name, "utf8");

const connect = (t, ...flags) => connectTo(command, t, ...flags);

async function connectTo(command, t, ...flags) {
  const outside = fs.mkdtempSync(path.join(os.tmpdir(), "mlirsh-mcp-"));
  const cwd = path.join(outside, "work");
  fs.mkdirSync(cwd);
  const client = new Client({ name: "test", version: "1" });
  const args = ["--mcp", ...flags];
  await client.connect(new StdioClientTransport({ command, args, cwd, env: process.env }));
  t.after(async () => {
    await client.close();
    fs.rmSync(outside, { recursive: true });
  });
  const call = (name, args = {}, options = {}) =>
    client.callTool({ name, arguments: args }, undefined, options);
  const ok = async (name, args) => {
    const answer = await call(name, args);
    assert.equal(answer.isError, false, answer.content[0].text);
    return answer.structuredContent;
  };
  const kind = async (name, args) => (await call(name, args)).structuredContent.error?.kind;
  return { client, call, ok, kind, cwd, outside };
}

test("the tools are the commands", async (t) => {
  const { client, ok, kind, call } = await connect(t, "--mcp-allow-all");
  const { tools } = await client.listTools();
  const commands = (await ok("help")).result.commands.map((each) => each.name);
  const missing = commands.filter((name) => !tools.some((tool) => tool.name === name));
  assert.deepEqual(missing, ["browse", "edit", "gdb", "watch", "!", "quit"]);
  await ok("load", { text: read("../examples/matmul.mlir") });
  await ok("add", { pipeline: "cse" });
  assert.equal((await ok("stats", { a: 0, b: "1" })).result.difference["arith.constant"], -1);
  assert.match((await ok("exec")).text, /\[10, +11\]/);
  assert.equal((await ok("shell", { command: "echo hello" })).text, "hello\n");
  assert.equal(await kind("add", { pipeline: "csee" }), "usage");
  assert.equal(await kind("run", { quiet: "yes" }), "usage");
  assert.equal(await kind("run", { loud: true }), "usage");
  await assert.rejects(call("nothing"), { code: -32602 });
});

for (const [mode, version] of [
  [{ pin: "2026-07-28" }, "2026-07-28"],
  ["auto", "2026-07-28"],
  ["legacy", "2025-11-25"],
])
  test(`a client that negotiates by ${JSON.stringify(mode)} gets ${version}`, async (t) => {
    const client = new NewClient({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    await client.connect(new NewTransport({ command, args: ["--mcp"], env: process.env }));
    t.after(() => client.close());
    assert.equal(client.getNegotiatedProtocolVersion(), version);
    assert.equal(client.getServerVersion().name, "mlirsh");
    assert.ok((await client.listTools()).tools.some((tool) => tool.name === "run"));
    const call = (name, args = {}) => client.callTool({ name, arguments: args });
    await call("load", { text: "func.func private @f()" });
    assert.match((await call("run")).structuredContent.text, /@f\(\)/);
    assert.ok((await call("add", { pipeline: "csee" })).isError);
    await assert.rejects(call("load", { text: "\0" }), /u0000/);
  });

test("large IR comes in pages", async (t) => {
  const { ok, kind } = await connect(t);
  const text = Array.from({ length: 3000 }, (_, i) => `func.func private @f${i}()`).join("\n");
  await ok("load", { text });
  let page = await ok("run");
  let whole = page.text;
  assert.ok(page.nextCursor);
  while (page.nextCursor) whole += (page = await ok("next_page", { cursor: page.nextCursor })).text;
  const expected = execFileSync(`${process.env.LLVM_PREFIX}/bin/mlir-opt`, { input: text });
  assert.equal(whole, expected.toString());
  assert.equal(await kind("next_page", { cursor: "9:0" }), "usage");
});

test("a hanging pass answers pings and can be cancelled", async (t) => {
  const { client, call, ok } = await connectTo(faulty, t);
  await ok("load", { text: read("faulty/hang.mlir") });
  await ok("add", { pipeline: "faulty-hang" });
  const controller = new AbortController();
  const running = call("run", {}, { signal: controller.signal });
  await client.ping();
  controller.abort();
  await assert.rejects(running);
  assert.equal((await ok("show")).text, "builtin.module(faulty-hang)\n");
});

test("by default it keeps to the working folder and starts nothing", async (t) => {
  const { ok, kind, call, cwd, outside } = await connect(t);
  const other = path.join(outside, "other.mlir");
  fs.writeFileSync(other, "func.func private @elsewhere()\n");
  fs.symlinkSync(outside, path.join(cwd, "up"));
  fs.symlinkSync(path.join(outside, "new.mlir"), path.join(cwd, "dangling.mlir"));
  fs.writeFileSync(path.join(cwd, "script"), "! touch ../made\n");
  await ok("load", { text: read("../examples/matmul.mlir") });
  await ok("save", { file: "inside.mlir" });
  for (const [name, args] of [
    ["load", { file: other }],
    ["load", { file: "up/other.mlir:1" }],
    ["save", { file: "../new.mlir" }],
    ["save", { file: "dangling.mlir" }],
    ["export", { form: "html", file: "up/new.html" }],
    ["define", { name: "p", body: "! true" }],
    ["define", { name: "p", body: "< ../other.mlir" }],
    ["ir-printing", { what: ["dir=../dumps"] }],
    ["shell", { command: "true" }],
    ["bisect", { command: "true" }],
    ["exec", {}],
    ["check", {}],
  ])
    assert.equal(await kind(name, args), "denied", name);
  assert.ok(await kind("source", { file: "script" }));

  // Nor through a pass's options, or a location that a diagnostic would quote.
  assert.equal(await kind("apply", { pipeline: "snapshot-op-locations{filename=../snap}" }), "pass");
  const answer = await call("load", { text: `func.return loc("${other}":1:1)` });
  assert.ok(answer.isError);
  assert.doesNotMatch(JSON.stringify(answer), /@elsewhere/);
  assert.deepEqual(fs.readdirSync(outside).sort(), ["other.mlir", "work"]);
});
