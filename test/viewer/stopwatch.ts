/** Times actions in a page, for the scripts that measure the viewer's speed. */
export async function createStopwatch(page) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const rows = [];

  /** Processor time, of the server and of the page's main thread, depends little on what else the machine is doing. */
  async function clocks() {
    const { metrics } = await devtools.send('Performance.getMetrics');
    const { user, system } = process.cpuUsage();
    return [
      performance.now(),
      (user + system) / 1000,
      metrics.find(({ name }) => name === 'TaskDuration').value * 1000,
    ];
  }

  async function measure(what, work, times = 1) {
    const before = await clocks();
    await work();
    await page.evaluate('new Promise((done) => requestAnimationFrame(() => setTimeout(done)))');
    const [wall, server, browser] = (await clocks()).map((now, i) => Number(((now - before[i]) / times).toFixed(1)));
    rows.push({ what, 'wall ms': wall, 'server ms': server, 'page ms': browser });
  }

  return { rows, measure };
}
