import { expect, it } from 'vitest';
import { correct } from '../../src/index.ts';
import { texts } from '../sources/documents.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';
import { runReports, writeReports } from './annual-reports.ts';
import { exported, inChromium, soon, visit } from './browser.ts';
import { viewing } from './runs.ts';

const print = async (page) => (await texts('brief.pdf', await page.pdf())).join(' ').replace(/\s+/g, ' ');

inChromium('printing', () => {
  it('gives the brief with its charts and notes, from the viewer or the file, whether or not a panel is open', async () => {
    const where = isolated();
    await runReports(await writeReports(folder()), where);
    await correct('Tessera', 'revenue', '98.2 million', where);
    const viewer = await visit(`${(await viewing(where)).url}runs/latest/report`, { colorScheme: 'dark' });
    for (const page of [viewer, await exported(where)]) {
      const closed = await print(page);
      expect(closed).toMatch(/Annual reports.*Marlowe is the largest.*Findings.*Charts.*In EUR.*Sources.*Evidence/);
      const notes = closed.slice(closed.indexOf('Evidence'));
      expect(notes).toMatch(
        /Halden · Net income: €48\.12 million “48,115”.{0,20} in row “Net income”, column “2026” Halden\.html/,
      );
      expect(notes).toContain('At the end of the year Quillon employed 785 people');
      expect(notes).toMatch(/Corveil · Net income: .{0,200}In doubt: /);
      expect(notes).toMatch(/Tessera · Revenue: \$98\.2 million Corrected from \$30\.44 million on /);
      expect(closed).not.toMatch(/Timeline|Find an item|Keys/);

      await page.locator('.prose .figure').first().click();
      await soon(() => page.locator('.panel:visible').count()).toBe(1);
      expect(await print(page)).toBe(closed);
    }

    const grid = await visit(viewer.url().replace(/report.*/, 'grid?item=Halden&question=income'));
    expect(await print(grid)).toBe(await print(viewer));
    expect(await grid.locator('.brief').count()).toBe(0);

    await viewer.emulateMedia({ media: 'print' });
    const marks = new Set(await viewer.locator('#main .note').allTextContents());
    const numbers = await viewer.locator('.endnotes li').evaluateAll((all) => all.map(({ value }) => `${value}`));
    expect(new Set(numbers)).toEqual(marks);
  });
});
