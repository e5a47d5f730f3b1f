// Loaded by pi as an extension, and by opencode as a plugin. Whichever provider
// they are set to, a request for a model goes by way of retake's proxy.
export default async () => {
  const proxy = process.env.ANTHROPIC_BASE_URL.replace(/\/anthropic$/, "");
  const direct = globalThis.fetch;
  const detour = (input, init) => {
    const address = String(input?.url ?? input);
    const parts = /^(https?):\/\/([^?]*\/(?:chat\/completions|responses|v1\/messages)(?:\?.*)?)$/.exec(address);
    if (!parts || address.startsWith(proxy)) return direct(input, init);
    const via = `${proxy}/via/${parts[1]}/${parts[2]}`;
    return direct(input instanceof Request ? new Request(via, input) : via, init);
  };
  globalThis.fetch = Object.assign(detour, direct);
  return {};
};
