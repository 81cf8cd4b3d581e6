// Notes the tests that a script puts to a stand-in's text, so that later stand-ins can pass them.

// The stand-ins being played, while the script and not the harness is running.
let watched = null

// Calls `note(field, receiver, argument)` whenever the script uses this method on a stand-in's text.
function watchMethod(owner, name, textIn, note) {
  const native = owner[name]
  owner[name] = function (...values) {
    const standIns = watched
    if (standIns) {
      watched = null
      const field = standIns.asked(textIn(this, values[0]))
      if (field) note(field, this, values[0], standIns)
      watched = standIns
    }
    return native.apply(this, values)
  }
}

function noteWord(field, word) {
  if (typeof word !== 'string' || !word.trim() || word.length > 80 || isMadeUp(word)) return
  addTest(field, { holds: word, fits: text => nativeIncludes.call(text.toLowerCase(), word.toLowerCase()) })
}

// A text for each way through a simple pattern, such as /^VERDICT:\s*(PASS|FAIL)/.
function examplesOf(pattern) {
  const plain = pattern.source
    .replace(/\\[bB]|[$^]|\(\?[=!<][^)]*\)|(?<=\()\?:/g, '')
    .replace(/\\s[*+?]?|\.[*+]\??/g, ' ')
    .replace(/\\d[*+]?/g, '7')
    .replace(/\\[wS][*+]?/g, 'x')
    .replace(/\[\\?(.)[^\]]*\][*+]?/g, '$1')
    .replace(/(?<!\\)[*+?]/g, '')
  const [group, ways] = /\(([^()]*\|[^()]*)\)/.exec(plain) ?? []
  const texts = group ? ways.split('|').map(way => plain.replace(group, way)) : plain.split('|')
  return texts.map(text => text.replace(/(?<!\\)[()]/g, '').replace(/\\(.)/g, '$1'))
}

function notePattern(field, pattern, standIns) {
  if (!(pattern instanceof RegExp)) return noteWord(field, pattern)
  const test = new RegExp(pattern.source, pattern.flags.replace(/[gy]/g, ''))
  const fits = text => nativeExec.call(test, text) !== null
  field.patterns ??= new Map()
  if (!field.patterns.has(test.source)) {
    const examples = examplesOf(test).filter(fits)
    for (const example of examples)
      addTest(field, fits(`${example} x ${example}`) ? { holds: example, fits } : example)
    // What an open group captures can be anything.
    field.patterns.set(test.source, examples.length > 0 && !/\([^)]*[\\.[]/.test(test.source))
  }
  if (!field.patterns.get(test.source) && !field.inList) standIns.unsure = true
}

const receiver = text => text
const argument = (_, text) => text

for (const name of ['includes', 'startsWith', 'endsWith', 'indexOf', 'lastIndexOf']) {
  watchMethod(String.prototype, name, receiver, (field, _, word) => noteWord(field, word))
}
for (const name of ['match', 'matchAll', 'search']) {
  watchMethod(String.prototype, name, receiver, (field, _, pattern, standIns) => {
    field.split ||= pattern?.global
    notePattern(field, pattern, standIns)
  })
}
watchMethod(String.prototype, 'split', receiver, (field, _, separator) => {
  field.split = true
  if (field.name === '') noteWord(field, separator)
})
watchMethod(RegExp.prototype, 'test', argument, (field, pattern, _, standIns) =>
  notePattern(field, pattern, standIns),
)

// Only for a script that needs it, since every `replace` and `split` then comes here too, and is slow.
function watchExec() {
  if (RegExp.prototype.exec !== nativeExec) return
  watchMethod(RegExp.prototype, 'exec', argument, (field, pattern, _, standIns) => {
    if (!pattern.global && !pattern.sticky) notePattern(field, pattern, standIns)
  })
}

for (const [owner, name] of [
  [Array.prototype, 'includes'],
  [Set.prototype, 'has'],
]) {
  watchMethod(owner, name, argument, (field, words) => {
    if (field.inList || (words.length ?? words.size) > MAX_OPTIONS) return
    for (const word of words) if (typeof word === 'string' && !isMadeUp(word)) addTest(field, word)
  })
}

JSON.parse = (text, reviver) => {
  try {
    return parseJson(text, reviver)
  } catch (error) {
    // Even if the script catches this, it now takes a way that a real result would not have sent it.
    if (watched) watched.run.dropped = watched.read = true
    throw error
  }
}
