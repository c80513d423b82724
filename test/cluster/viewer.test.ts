import { it } from 'vitest';
import { isolated } from '../support/jobs.ts';
import { inChromium } from '../viewer/browser.ts';
import { reviewWeek } from '../viewer/review-week.ts';
import { newDatabase } from './cluster.ts';

inChromium('the viewer on PostgreSQL', () => {
  it("shows a PDF's page, settles cells, and keeps the correction next week", async () => {
    await reviewWeek(isolated({ env: { BRIEFTREE_DATABASE_URL: await newDatabase() } }));
  });
});
