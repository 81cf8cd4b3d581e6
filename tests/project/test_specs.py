"""A spec gives the counts that it states plainly, and no others."""

import json

import pytest

from agenttime_tui.errors import Problem
from agenttime_tui.project.spec import read_spec

ASK = "unclear"
TWO = "## Builder 1\n`a.py`\n## Builder 2\n`b.py`\n"


def read(user, text, *signals):
    (path := user.home / "spec.md").write_text(f"# Refunds\n{text}" if text[0] not in "{[" else text, "utf-8")
    spec = read_spec(str(path))
    found = {name: stated.value for name, stated in spec.stated.items()} | dict.fromkeys(spec.unclear, ASK)
    return tuple(found.get(signal) for signal in signals)


FIELDS = [
    ("Builders: 7\nWaves: 1", 7, 1),
    ("- **Builders:** 7 (4 + 3)\n- **Waves**: two", 7, 2),
    ("Builders: 7, Waves: 2", 7, 2),
    ("Builders: 7 | Waves: 2 | Owner: payments", 7, 2),
    ("**Total Builders:** 3 (parallel execution)", 3, None),
    ("Number of builders = 12", 12, None),
    ("> Builders: 7.", 7, None),
    ("---\nbuilder_count: 5\nwaves: 1\n---", 5, 1),
    ("| Field | Value |\n|---|---|\n| Builders | 7 |\n| Waves | 2 |", 7, 2),
    ("| Builders | 7 |\n|---|---|\n| Waves | 2 |", 7, 2),
    ("| Builders | Waves |\n|---|---|\n| 7 | 2 |", 7, 2),
    ("Builders: 4 + 3\nWaves: 2", 7, 2),
    ("Builders: 4 per wave\nWaves: 2", 8, 2),
    ("Builders per wave: 4\nWaves: 2", 8, 2),
    ("Builders: 8 in two waves", 8, 2),
    ("Builders: ~~4~~ 7", 7, None),
    ("Builders: 7 (was 4)", 7, None),
    ("Builders: api, cart and admin", 3, None),
    ("Builders: B1-B6", 6, None),
    ("<!-- Builders: 3 -->\nBuilders: 7", 7, None),
    ("```python\nbuilders = 3\n```", None, None),
    ("## Previous attempt\nBuilders: 3\nWaves: 2\n## Plan\nBuilders: 7", 7, None),
    ("**Builders:** 7 **Waves:** 1", 7, 1),
    ("Builders - 7 / Waves - 1", 7, 1),
    ("Builders: 7 (4 in wave 1, then 3)", 7, None),
    ("Builders: 7\n## Rollout\n### Wave 1: staff\n### Wave 2: everyone", 7, None),
    ("Builders: 7\n```\n# wave 2\n```", 7, None),
    ("Builders: 4 (wave 1), 3 (wave 2)", ASK, None),
    ("Builders: 4 (x2 waves)", ASK, None),
    ("Builders: 7\nWaves: 0", 7, None),
    ("Builders: 4 per wave", ASK, None),
    ("Builders: 6-8\nWaves: 1 or 2", ASK, ASK),
    ("Builders: 6 – 8", ASK, None),
    ("Builders: up to 8", ASK, None),
    ("Builders: 4, 3", ASK, None),
    ("Builders: 7 (maybe 8)", ASK, None),
    ("Builders: TBD", ASK, None),
    ("Builders: 7\n\nBuilders: 5", ASK, None),
    (f"Builders: 7\n{TWO}", ASK, None),
    (f"Builders: see below\n{TWO}", 2, None),
]
SENTENCES = [
    ("Seven builders work in two waves.", 7, 2),
    ("Two waves of four builders.", 8, 2),
    ("Two waves of four builders each.", 8, 2),
    ("We run three waves, with two builders in each wave.", 6, 3),
    ("Two waves, each with four builders.", 8, 2),
    ("Eight builders in two waves of four.", 8, 2),
    (
        "The work of moving refunds out of carts is split between\nseven builders, each with its own files.",
        7,
        None,
    ),
    ("**3 primary builders** will work in parallel.", 3, None),
    ("Waves: 2\nEach wave has four builders.", 8, 2),
    ("Three waves, each of two builders.", 6, 3),
    ("One builder and one verifier.", 1, None),
    ("Seven builders, with no shared files.", 7, None),
    ("Like the search item (8 builders, 2 waves), but smaller.", None, None),
    ("Builders: 3\nSend the emails in three waves.", 3, None),
    ("A single builder is enough.", 1, None),
    ("The parts are independent, so no wave 2 is needed.", None, None),
    ("Use 5 builders in one wave, not two waves.", 5, 1),
    ("We don't need two waves.", None, None),
    ("The last item took eight builders in two waves.", None, None),
    ("No two builders share a file.", None, None),
    (f"The last item took eight builders in two waves; this is less.\n{TWO}", 2, None),
    (f"One builder owns the schema.\n{TWO}", 2, None),
    ("Builders: 7\nIf the API slips, builder 7 moves in wave 2.", 7, ASK),
    ("Builders: 7\nA second wave would double the time.", 7, None),
    ("Builders: 7\nThe audio player draws a sine wave 2 pixels wide.", 7, None),
    ("Builders: 8\nBuilders 5 to 8 start in wave 2.", 8, 2),
    ("Six or seven builders.", ASK, None),
    ("It needs 6-8 builders.", ASK, None),
    ("Four builders start, then three more builders follow.", ASK, None),
    ("Four builders in wave 1 and three in wave 2.", ASK, ASK),
    ("Two waves of four and three builders.", ASK, 2),
    ("Run four builders at a time.", ASK, None),
    ("Each module has one builder.", ASK, None),
    ("Conflicts between two builders go to the integrator.", ASK, None),
    ("Use two builders for the API and three builders for the shop.", ASK, None),
    (f"Seven builders.\n{TWO}", ASK, None),
]
LISTS = [
    (f"# Wave 1\n{TWO}# Wave 2\n{TWO}", 4, 2),
    ("**Wave 1**\n\n**Builder 1**\n\n**Builder 2**\n\n**Wave 2**\n\n**Builder 1**", 3, 2),
    ("## Wave 1\n- B1: api\n- B2: cart\n## Wave 2\n- B3: admin\n- B1 hands over its types", 3, 2),
    ("Wave 1:\n- Builder A: api\n- Builder B: cart\n\nWave 2:\n- Builder A: docs", 3, 2),
    ("- Wave 1\n  - B1 api\n  - B2 cart\n- Wave 2\n  - B3 docs", 3, 2),
    ("Wave 1: B1–B4\nWave 2: B5, B6 and B7", 7, 2),
    ("- Wave 1 (parallel): B1 (api), B2 (cart)\n- Wave 2: B3 (docs)", 3, 2),
    ("## First wave (4 builders)\n## Second wave (3 builders)", 7, 2),
    ("## Wave 1\nBuilders: 4\n## Wave 2\nBuilders: 4", 8, 2),
    ("### 2.1 Builder-1: API\n### 2.2 Builder-2: Cart (wave 2)", 2, 2),
    ("## 🔨 Builder A — API\n## 🔨 Builder B — Cart", 2, None),
    ("## Builder: api\n## Builder: cart\n## Builder notes", 2, None),
    (f"| Builder | Area |\n|---|---|\n| Builder-1 | a |\n| Builder-2 | b |\n\n{TWO}", 2, None),
    (f"{TWO}## Proofs\n### Builder 1\n- a\n### Builder 2\n- b", 2, None),
    (
        f"{TWO}### If it splits\n**Builder 2A** (if needed)\n- Builder-2B: ui\n## Order\n### Builder 1",
        2,
        None,
    ),
    (f"{TWO}## Builder 3 (dropped)\n- `c.py`", 2, None),
    (f"# Wave 1\n{TWO}# Wave 2 (not needed)\n", 2, 1),
    ("Wave 1: B1, B2\nWave 2: none", 2, 1),
    (
        "| Builder | Files | Wave |\n|---|---|---|\n| api | a.py | 1 |\n| cart | b | 1 |\n| docs | c | 2 |",
        3,
        2,
    ),
    ("Task | Builder\n--- | ---\nschema | 1\nroutes | 1\npage | 2\nTotal | 2", 2, None),
    ("| Wave | Builders |\n|---|---|\n| 1 | 4 |\n| 2 | 3 |", 7, 2),
    ("| Wave | Builders |\n|---|---|\n| 1 | api, cart |\n| 2 | docs |", 3, 2),
    ("## Builders\n| Name | Owns |\n|---|---|\n| api | a.py |\n| cart | b.py |", 2, None),
    ("## Builders\n1. **API**: `a.py`\n   - routes\n2. **Cart page** — `b.py`\n3. Docs", 3, None),
    ("## Builders\n### API\n- `a.py`\n### Cart\n- `b.py`", 2, None),
    (
        "## Builders\n- Each owns its files.\n- Ask the integrator before you change a shared type.",
        None,
        None,
    ),
    ("```yaml\nbuilders:\n  - name: api\n    wave: 1\n  - name: cart\n    wave: 2\n```", 2, 2),
    ('```json\n{"builders": [{"id": "api", "wave": 1}, {"id": "cart", "wave": 2.0}]}\n```', 2, 2),
    ('## Builders\n```json\n["api", "cart", "docs"]\n```', 3, None),
    ('## Builders\n```\n[\n  {"name": "api"},\n  {"name": "cart"}\n]\n```', 2, None),
    ('Builders: ["api", "cart", "docs"]', 3, None),
    ('```json\n[{"sku": 1}, {"sku": 2}]\n```', None, None),
    (json.dumps({"waves": [["a", "b"], ["c"]]}), 3, 2),
    (json.dumps({"args": {"waves": [{"builders": ["a", "b"]}, {"builders": ["a"]}]}}, indent=1), 3, 2),
    (json.dumps([{"name": "api", "files": ["a.py"]}, {"name": "cart", "files": ["b.py"]}]), 2, None),
    (json.dumps({"builders": 7, "waves": 2}), 7, 2),
    ("## Known bugs\n- B1: crash on save\n- B2: slow list", None, None),
    ("- B2 storage holds the receipts", None, None),
    ("Builders: 7\n- Builder 1 goes first", 7, None),
    ("## Wave 3 of the migration", None, ASK),
    (f"# Backend\n{TWO}# Frontend\n{TWO}", ASK, None),
    (f"{TWO}## Builder 3 (optional)", ASK, None),
    (f"# Wave 1\n{TWO}# Wave 2 (if needed)", 2, ASK),
    (f"# Wave 1\n{TWO}# Wave 2: verification", 2, ASK),
    ("## Wave 1 (4 builders)\n## Wave 2", ASK, 2),
]


@pytest.mark.parametrize(("text", "builders", "waves"), [*FIELDS, *SENTENCES, *LISTS])
def test_builders_and_waves(user, text, builders, waves):
    assert read(user, text, "builders", "waves") == (builders, waves)


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("Files: 12\n`a.py`", 12),
        ("- `a/x.py`, `y.ts`\n| B2 | a/x.py and/or b/z.go, e.g. v1.2 |", 3),
        ("It runs on Node.js and Next.js, with node.js/express.js and Moment.js.", None),
        ("- `App.js`\n- `index.js`\n- moment.js 1.2.c", 2),
        ("Change `shop/cart.py:12`. In cart.py, call `response.json()`.", 1),
        ("Read https://example.com/api/refunds.html and docs.stripe.com/refunds.md.", None),
        ("Edit `a.py`. Do not touch `b.py`. See `docs/c.md`.", 1),
        ("- `a.py`\n## Out of scope\n- `b.py`", 1),
        ("- [cart](shop/cart.py)\n- shop\\tax.py\n- `app/[id]/page.tsx`", 3),
        ("## Builder 1\nFiles: 3\n## Builder 2\nFiles: 4", 7),
        ("| Builder | Files |\n|---|---|\n| B1 | 3 |\n| B2 | 4 |\n| Total | 7 |", 7),
        ('```json\n{"builders": [{"files": ["a/x.py", "a/y.py"]}]}\n```', 2),
    ],
)
def test_files(user, text, files):
    assert read(user, text, "files") == (files,)


@pytest.mark.parametrize(
    ("text", "proofs"),
    [
        ("Proofs: 24", 24),
        ("Seven builders work in two waves; there are 24 proofs.", 24),
        ("P1 holds\nP2 holds", 2),
        ("P0 crash on save\nP1 slow list", None),
        ("## Priorities\n- P1 refunds\n- P2 credit notes", None),
        ("- P1: crash\n- P1: data loss\n- P2: slow", None),
        ("P50 under 20 ms\nP99 under 90 ms", None),
        ("P1 crash on save\nP2 slow list\n## Acceptance\n1. a\n2. b\n3. c", 3),
        ("## Acceptance criteria\n1. one\n   - detail\n2. two\n## Notes\n- no", 2),
        ("## Proofs\n-\u00a0It saves\n* [ ] It loads\n• It lists", 3),
        ("## Proofs\n### API\n- a\n- b\n### Cart\n- c", 3),
        ("**Done when:**\n- a\n- b\n\nOther things:\n- c", 2),
        ("## Proofs\n| Id | Check |\n|---|---|\n| 1 | a |\n| 2 | b |", 2),
        ("## Proofs\n- P1 saves\n- P2 loads\n- a refund shows", 3),
        ("## Proof of concept\n- a\n- b", None),
    ],
)
def test_proofs(user, text, proofs):
    assert read(user, text, "proofs") == (proofs,)


def test_a_spec_in_faulty_json_is_refused(user):
    with pytest.raises(Problem, match="line 1: not valid JSON: a comma"):
        read(user, '{"builders": ["a",]}')
