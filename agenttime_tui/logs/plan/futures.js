// The futures as they leave the sandbox, and the stages whose counts are guesses.

function isOver({ run, status }) {
  return status !== '' || run.ended
}

// All that can be said without looking ahead.
function knownFutures(facts) {
  const { calls, launch } = facts.run
  const stages = [...calls.filter(call => call.open).map(call => call.stage), ...launch.script.titles]
  return { futures: [{ weight: 1, steps: [], whole: isOver(facts) }], guessed: isOver(facts) ? [] : stages }
}

function* futuresOf(outlook) {
  if (isOver(outlook.facts)) return knownFutures(outlook.facts)
  const { run } = outlook.facts
  const chosen = yield* outlook.explore()
  const { unreached, endsEarly } = unreachedStages(outlook)
  const whole = pass => pass.run.reachedEnd && !endsEarly && !run.hasTarget
  const unsure =
    run.launch.unsure || outlook.stuck || outlook.untried || outlook.passes.some(pass => pass.unsure)
  const guessed = unsure || !chosen.every(whole) ? outlook.stagesAhead() : outlook.differing()
  const shown = stageNamer(outlook)
  const futures = new Map()
  for (const pass of guessed.length ? chosen : chosen.slice(0, 1)) {
    const steps = stepsOf(trustworthyCalls(pass, outlook), run.calls.length, shown)
    const future = { steps, whole: whole(pass) }
    const content = toJson(future)
    futures.set(content, { ...future, weight: (futures.get(content)?.weight ?? 0) + 1 })
  }
  const [smooth] = outlook.passes.filter(pass => pass.chooser.smooth && whole(pass))
  return {
    futures: [...futures.values()],
    guessed: [...guessed.map(shown), ...unreached],
    ifAllPass: smooth && [...openingCounts(smooth.run, outlook)].map(([stage, count]) => [shown(stage), count]),
  }
}

// By stage, the calls to come that may take up a new item: all but the later ones of a branch.
function openingCounts(run, { facts, fansInTurn }) {
  const branches = branchNumbers(run, fansInTurn)
  const counts = new Map()
  for (const { index, stage } of run.calls.slice(facts.run.calls.length)) {
    if ([0, index + 1].includes(branches[index])) counts.set(stage, (counts.get(stage) ?? 0) + 1)
  }
  return counts
}

// Stages that the script plans and has code for, but to which no stand-in led.
function unreachedStages({ facts, passes }) {
  if (!passes.some(pass => pass.read || !pass.run.reachedEnd)) return { unreached: [], endsEarly: false }
  const { calls, launch } = facts.run
  const { titles, body } = launch.script
  const reached = new Set(passes.flatMap(pass => [...pass.run.titles, ...pass.counts.keys()]))
  for (const call of calls) reached.add(call.stage)
  const quotings = title => [...`'"\``].flatMap(quote => body.split(quote + title + quote).slice(1))
  const open = calls.filter(call => call.open).map(call => titles.indexOf(call.stage))
  const ahead = titles.slice(open.length ? Math.max(0, Math.min(...open)) : 0)
  const unreached = ahead.filter(title => !reached.has(title) && quotings(title).length > 1)
  const lastReached = titles.findLastIndex(title => reached.has(title))
  return { unreached, endsEarly: unreached.some(title => titles.indexOf(title) > lastReached) }
}

// A stage that is named after a stand-in has no name yet. A draw's stand-ins hold text from real results.
function stageNamer({ facts, passes }) {
  const names = new Map(facts.run.calls.map(call => [call.stage, call.stage]))
  return stage => {
    if (!names.has(stage)) {
      const probed = passes.some(pass => pass.chooser instanceof Probe && pass.counts.has(stage))
      const own = probed || spellsOut(facts.run, withoutNumbers(stage).replace(/^▸ | ?#?$/g, ''))
      names.set(stage, own && !isMadeUp(stage) ? stage : '')
    }
    return names.get(stage)
  }
}

// Of a pass that ran into a limit: no more than any other pass made, or if all did, the first round.
function trustworthyCalls({ run }, { facts, passes }) {
  const calls = run.calls.slice(facts.run.calls.length)
  if (!run.capped && !run.limit) return calls
  const ended = passes.filter(pass => pass.run.reachedEnd)
  const made = new Map()
  const tooMany = ({ stage }) => {
    made.set(stage, (made.get(stage) ?? 0) + 1)
    return passes.some(pass => (pass.counts.get(stage) ?? 0) < made.get(stage))
  }
  const ahead = run.calls.filter(call => call.ahead)
  const firsts = new Map(ahead.toReversed().map(call => [withoutNumbers(call.stage), call]))
  const comesRound = call => follows(call.cause, firsts.get(withoutNumbers(call.stage)))
  const cut = calls.findIndex(call => tooMany(call) || (!ended.length && comesRound(call)))
  return cut < 0 ? calls : calls.slice(0, cut)
}

function stepsOf(calls, known, shown) {
  const steps = []
  const places = new Map()
  const add = (node, stage, waitsOn) => {
    places.set(node, known + steps.length)
    steps.push([stage, waitsOn])
  }
  const placeOf = node => {
    if (!node.parts && node.index < known) return node.index
    if (!places.has(node)) add(node, null, node.parts.map(placeOf))
    return places.get(node)
  }
  for (const call of calls) add(call, shown(call.stage), isAhead(call.cause) ? [placeOf(call.cause)] : [])
  return steps
}
