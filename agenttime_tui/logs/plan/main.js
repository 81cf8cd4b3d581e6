// Reads the request and answers with a plan for each moment, the latest first.
//
// The harness is a generator, and what it yields is an order to child.py: 'jobs' runs the engine's pending
// jobs, 'read' takes a line from the parent, 'late?' asks whether this plan has had its share of time, and
// any other text is a line for the parent.

function* main() {
  const log = parseJson(yield 'read')
  Object.setPrototypeOf(log.agents, null)
  for (const entry of log.entries) if (entry.type === 'result') entry.line = yield 'read'
  let latest
  try {
    latest = yield* factsAt(log, log.parts.at(-1), log.entries.length)
  } catch (error) {
    if (!(error instanceof Trouble)) throw error
    return yield toJson({ trouble: error.code })
  }
  yield* answer(log, latest, log.entries.length)
  for (const moment of earlierMoments(log, latest.news)) {
    const part = log.parts.findLast(one => one.first < moment) ?? log.parts[0]
    try {
      if (log.launches[part.launch].script) yield* answer(log, yield* factsAt(log, part, moment), moment)
    } catch (error) {
      if (!(error instanceof Trouble)) throw error // else an earlier launch's script is gone
    }
  }
}

function* answer(log, facts, moment) {
  const after = log.entries.slice(0, moment).findLast(entry => isEnd(entry) && entry.agent)?.agent ?? ''
  const outlook = new Outlook(facts)
  const plan = ahead => toJson({ moment, after, ...describeCalls(facts, outlook.fansInTurn), ...ahead })
  // In case a stand-in makes the script hang.
  yield plan(knownFutures(facts))
  yield* outlook.learnVerdicts()
  yield plan(yield* futuresOf(outlook))
}

// Each is just before an end. The launch comes first, then the greatest news, then an even spread.
function earlierMoments(log, news) {
  const ends = log.entries.flatMap((entry, index) => (isEnd(entry) && entry.agent ? [index] : []))
  const wanted = Math.min(log.checkpoints - 1, ends.length)
  const chosen = wanted > 0 ? [0] : []
  // The plan before one end has taken in the end before that.
  const weight = place => 1 + 2 * (news.get(ends[place - 1]) ?? 0)
  const distances = ends.map((_, place) => Math.min(place, ends.length - place))
  while (chosen.length < wanted) {
    const scores = distances.map((distance, place) => Math.sqrt(distance) * weight(place))
    const next = scores.reduce((top, score, place) => (score > scores[top] ? place : top), 0)
    chosen.push(next)
    for (const [place, distance] of distances.entries())
      distances[place] = Math.min(distance, Math.abs(place - next))
  }
  return chosen.map(place => ends[place])
}

const orders = main()

function step(reply) {
  const { done, value } = orders.next(reply)
  return done ? 'end' : value
}
