// Makes up results for the calls that are open, and watches what the script asks of them.
//
// A chooser, which is a Probe or a Draw, has `option(field, like)` and `length(field, width)`. Its
// `begin(call, kind)` readies it for a call, and may return a like: a real result to model the stand-in on.

const SHORT_TIMER_MS = 60000 // a pause; a longer timer is taken for a deadline that is not reached
const MAX_VALUES = 600 // in one stand-in
const MARK = /zqx([a-y]+)z/i // in every made-up text; it survives a change of case, and a slug
const TOKENS_PER_AGENT = 20000

const nativeExec = RegExp.prototype.exec
const nativeIncludes = String.prototype.includes
const isMadeUp = text => nativeExec.call(MARK, text) !== null

// In letters, since labels that differ only in their numbers are taken for rounds of one item.
function lettersFor(number) {
  const letter = String.fromCharCode(97 + (number % 25))
  return number < 25 ? letter : lettersFor(Math.floor(number / 25)) + letter
}

class StandIns {
  constructor(run, kinds, chooser) {
    Object.assign(this, { run, kinds, chooser })
    this.fieldByMark = new Map()
    this.read = false // the script looked into a stand-in
    this.unsure = false // it asked something of one that no option answers
    this.values = 0
  }

  // Ends the open calls in the order in which they were made, until the script stops.
  *play() {
    const { run } = this
    run.onStandIns = true
    watched = this
    let next = 0
    while (!run.limit && !run.capped) {
      while (next < run.calls.length && !run.calls[next].open) next += 1
      const call = run.calls[next]
      if (run.timerWithin(call ? SHORT_TIMER_MS : Infinity)) yield* run.fireTimer()
      else if (call) yield* run.end(call, this.resultFor(call))
      else break
    }
    watched = null
  }

  resultFor(call) {
    watched = null
    const kind = this.kinds.of(call, this.run)
    const like = this.chooser.begin(call, kind)
    let width = 1
    for (let branch = call.branch; branch; branch = branch.fan.branch) width *= branch.fan.width
    this.values = 0
    const result = this.make(kind.root, like, width)
    this.run.work += this.values / 8
    this.run.spent += this.chooser.tokens ?? TOKENS_PER_AGENT
    watched = this
    if (kind.root.type === 'object') return this.watch(result, kind.root)
    if (kind.root.type !== 'text' || kind.root.options.length > 1) this.read = true
    return result
  }

  watch(result, field) {
    return new Proxy(result, {
      get: (target, name) => {
        if (typeof name === 'string' && name !== 'then' && name !== 'toJSON') {
          this.read = true
          if (!field.parts.length) this.unsure = true
        }
        return target[name]
      },
    })
  }

  make(field, like, width) {
    this.values += 1
    if (field.nullable && this.chooser.bare) return null
    if (field.type === 'object') return this.object(field, like, width)
    const option = this.chooser.option(field, like)
    if (field.type === 'list') return this.list(field, option, like, width)
    return field.type === 'text' ? this.text(field, option, like, width) : option
  }

  object(field, like, width) {
    const { required } = field.schema
    const made = field.parts.length ? {} : parseJson(toJson(like ?? {}))
    for (const part of field.parts) {
      const optional = Array.isArray(required) && !required.includes(part.name)
      if (!optional || !this.chooser.bare) made[part.name] = this.make(part, like?.[part.name], width)
    }
    return made
  }

  list(field, hasItems, like, width) {
    const { minItems = 0, maxItems = Infinity } = field.schema
    const wanted = hasItems ? this.chooser.length(field, width) : 0
    const length = Math.min(Math.max(wanted, minItems), maxItems)
    const items = []
    while (items.length < length && (this.values < MAX_VALUES || !items.length)) {
      this.chooser.place = items.length
      const model = Array.isArray(like) && like.length ? like[items.length % like.length] : undefined
      items.push(this.make(field.item, model, width * length))
    }
    return items
  }

  text(field, option, like, width) {
    if (typeof option === 'string') return option
    if (option === PLAIN && typeof like === 'string') {
      if (!field.inList || like === '') return like
      // Marked, so that a script which drops repeats keeps it. A long text is often cut.
      return like.length < 40 ? like + this.mark(field) : this.mark(field) + like
    }
    const line = () =>
      option === PLAIN ? this.mark(field) : `${option.holds} ${this.mark(field)} ${option.holds}`
    // A script can take a plain text for a list, an item to a line.
    const lines = field.name === '' && field.split ? this.chooser.length(field, width) : 1
    return Array.from({ length: Math.max(1, lines) }, line).join('\n')
  }

  mark(field) {
    const letters = lettersFor(this.fieldByMark.size)
    this.fieldByMark.set(letters, field)
    return `zqx${letters}z`
  }

  // The field that a text was made for, if the text holds a stand-in.
  asked(text) {
    const marked = typeof text === 'string' && nativeExec.call(MARK, text.slice(0, 300))
    const field = marked ? this.fieldByMark.get(marked[1].toLowerCase()) : undefined
    if (field) this.read = true
    return field
  }
}
