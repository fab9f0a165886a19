// Links, keys and buttons. Each place has an address, so Back returns to the one before.

async function follow() {
  const [, kind, name, line] = location.hash.match(/^#(ir|changes)-(\d+)(?::(\d+))?$/) ?? [];
  const isText = kind || location.hash === "#source";
  const target = byId(isText ? "reader" : location.hash.slice(1));
  for (let part = target; part; part = part.parentElement)
    if (part.matches("details"))
      part.open = true;
  target?.scrollIntoView();
  if (isText || reader.name === undefined)
    await read(isText ? name ?? "source" : "0", kind === "changes", Number(line));
}

window.onhashchange = follow;
document.addEventListener("click", event => event.target.closest("a")?.getAttribute("href") === location.hash && follow());
document.addEventListener("keydown", event => {
  if (event.key === "/" && event.target !== needle) {
    event.preventDefault();
    byId("reader").scrollIntoView();
    needle.focus();
  }
});

byId("copy")?.addEventListener("click", async event => {
  getSelection().selectAllChildren(byId("command"));
  const isCopied = await navigator.clipboard?.writeText(byId("command").textContent).then(() => true, () => false);
  event.target.textContent = isCopied ? "Copied" : "Press Ctrl-C to copy";
});
byId("save")?.addEventListener("click", async () => {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await unpack("source").blob());
  link.download = "input.mlir";
  link.click();
});

follow();
