# yaml-language-server: $schema=./job.schema.json
# The six companies are fictional. To make this job your own, change the scope, the questions and the sources.
name: weekly-brief
task: Write this week's competitive brief.

# Each item gets a worker, and each group a supervisor. `--flat` runs it without the supervisors.
scope:
  infra: [Northbeam, Corveil, Palisade]
  apps: [Tessera, Marlowe, Aventine]

# Asked of every item. The model points to each answer in that item's sources, and code reads it there.
questions:
  revenue: { ask: What was total revenue in the latest fiscal year?, type: money }
  price: { ask: What is the monthly price of the Team plan?, type: money }
  # Code calculates this column, and no model is asked.
  yearlyPrice: { formula: price * 12, type: money, label: Yearly price }
  support: { ask: Does the Team plan include support by email?, type: boolean, label: Email support }

# Every agent gets these word for word. Code applies each `check` to every claim.
constraints:
  - Give a source URL for each number.
  - text: Take financial figures only from filings for FY2026 or after.
    check: { questions: [revenue], asOfFrom: 2026-01-01, sources: ["**/filing.*"] }
  - text: Leave out any price whose only source is a press release.
    check: { questions: [price], notSources: ["**/press-release.*"] }

# Files, folders, globs or URLs, with {item} filled in. Beside a `path`, the `url` is where the file came from.
sources:
  - path: sources/{item}/filing.*
    url: https://filings.example/{item}
  - path: sources/{item}/pricing.*
    url: https://prices.example/{item}
  - path: sources/{item}/press-release.*
    url: https://newswire.example/{item}

# A model reads each answer against its evidence. The embedded model is too small for that, and is skipped.
reviewer: true

# With no model named, one is chosen by the key that is set, or else the embedded one runs.
# model: anthropic/claude-opus-5
# limits: { usd: 2 }
