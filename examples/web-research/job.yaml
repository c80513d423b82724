# A job with no sources: each worker searches the web, fetches pages and cites them.
# Set BRAVE_API_KEY, TAVILY_API_KEY or SEARXNG_URL, and a model's key. Then:
#   brieftree run examples/web-research/job.yaml
name: forge-prices
task: Compare what these code hosts charge a team.
scope: [GitHub, GitLab, Bitbucket]

questions:
  price: What is the monthly price for one user of its cheapest paid plan?
  minutes: How many CI minutes a month does its free plan include?

constraints:
  - text: Use only the vendors' own sites.
    check: { sources: [github.com, "*.github.com", "*.gitlab.com", "*.atlassian.com", bitbucket.org] }

worker:
  tools: [web_search, fetch, search, read]

limits: { usd: 2, turns: 12 }
