// The parts of a result on which a script can turn, and the values worth trying for each.
//
// Calls are of one kind if they have the same schema and the same stage, numbers apart. A field is a
// choice (a boolean or an enum), a number, a text, a list or an object. Its `options` are its values;
// those of a list are whether it has items.

const MAX_DEPTH = 6
const MAX_OPTIONS = 8
const PLAIN = { text: 'that passes no test' }

const signatures = new WeakMap()
const withoutNumbers = text => text.replace(/\d+/g, '')

function signatureOf(schema) {
  if (typeof schema !== 'object' || schema === null) return ''
  if (!signatures.has(schema)) signatures.set(schema, toJson(schema))
  return signatures.get(schema)
}

class Kinds {
  constructor() {
    this.bySignature = new Map()
    this.all = []
    this.fieldsMade = 0
  }

  of(call, run) {
    if (call.kind) return call.kind
    const signature = signatureOf(call.schema)
    if (!this.bySignature.has(signature)) this.bySignature.set(signature, new Map())
    const byStage = this.bySignature.get(signature)
    let kind = byStage.get(call.stage) ?? byStage.get(withoutNumbers(call.stage))
    if (!kind) {
      const schema = signature ? parseJson(signature) : { type: 'string' }
      kind = {
        id: this.all.length,
        schema,
        fields: [],
        results: [],
        panel: false,
        loops: false,
        comesBack: false,
      }
      kind.root = this.field(schema, '', { kind, run, path: [], inList: false })
      this.all.push(kind)
      byStage.set(withoutNumbers(call.stage), kind)
    }
    byStage.set(call.stage, kind)
    return (call.kind = kind)
  }

  field(given, name, place) {
    const { kind, run, path, inList } = place
    const schema = resolved(given, kind.schema)
    const field = {
      id: this.fieldsMade++,
      name,
      path,
      inList,
      schema,
      kind,
      taught: [],
      loops: [],
      stops: [],
      ends: [],
    }
    field.nullable = [given?.type, ...(given?.anyOf ?? []).map(way => way?.type)].flat().includes('null')
    const type = path.length > MAX_DEPTH ? 'null' : typeOf(schema)
    if (type === 'object') {
      const inner = key => ({ ...place, path: [...path, key] })
      const parts = Object.entries(schema.properties ?? {}).map(([key, part]) =>
        this.field(part, key, inner(key)),
      )
      return Object.assign(field, { type, parts })
    }
    if (type === 'array') {
      field.type = 'list'
      field.options = [true, false]
      field.item = this.field(schema.items, name, { ...place, path: [...path, 0], inList: true })
    } else if (type === 'string') {
      field.type = 'text'
      field.options = [PLAIN, ...comparedWith(run, name, 'string')]
      if (toneOf(name) < 0) field.options.push('')
    } else if (type === 'number' || type === 'integer') {
      field.type = 'number'
      field.marks = comparedWith(run, name, 'number')
      field.options = numbersFor(schema, field.marks)
    } else {
      field.type = 'choice'
      field.options = choicesFor(schema, type)
    }
    field.tried = new Set()
    field.read = name === '' || readsName(run, name)
    rank(field)
    if (!inList) kind.fields.push(field)
    return field
  }
}

function resolved(schema, root) {
  if (typeof schema?.$ref === 'string') {
    return (
      schema.$ref
        .split('/')
        .slice(1)
        .reduce((node, key) => node?.[key], root) ?? {}
    )
  }
  const ways = schema?.anyOf ?? schema?.oneOf ?? schema?.allOf
  if (!Array.isArray(ways) || schema.properties) return schema ?? {}
  if (ways.every(way => way?.const !== undefined)) return { enum: ways.map(way => way.const) }
  return ways.find(way => way?.type !== 'null') ?? {}
}

function typeOf(schema) {
  if (schema.enum?.length || schema.const !== undefined) return 'enum'
  const named = [schema.type].flat().find(type => type && type !== 'null')
  if (named) return named
  if (schema.properties) return 'object'
  return schema.items ? 'array' : 'string'
}

function choicesFor(schema, type) {
  if (type === 'boolean') return [true, false]
  return Array.isArray(schema.enum) && schema.enum.length ? [...schema.enum] : [schema.const ?? null]
}

function numbersFor(schema, marks) {
  const low = Number(schema.minimum ?? 0)
  const high = Number(schema.maximum ?? Math.max(10, ...marks.map(mark => mark + 1)))
  return [...new Set([high, low, ...marks.filter(mark => low <= mark && mark <= high)])]
}

function toneOfOption(field, option) {
  if (option === PLAIN && field.name === '') return 0
  if (field.type === 'list') return option ? Math.min(0, toneOf(field.name)) : 0
  if (typeof option === 'boolean') return option ? toneOf(field.name) : -toneOf(field.name)
  if (field.type === 'number') return option === field.options[0] ? Math.min(0, toneOf(field.name)) : 0
  if (option === PLAIN) return Math.min(0, toneOf(field.name))
  return toneOf(option?.holds ?? option ?? '')
}

// The best option is the first guess at what lets the script go on to its end.
function rank(field) {
  field.tones = field.options.map(option => toneOfOption(field, option))
  field.best = field.options[field.tones.indexOf(Math.max(...field.tones))]
  field.worst = field.options[field.tones.lastIndexOf(Math.min(...field.tones))]
}

const toneAt = (field, option) => field.tones[field.options.indexOf(option)]

// The script has tested a text for this, so a text that has it is worth trying.
function addTest(field, option) {
  const known = field.options.some(other => (other?.holds ?? other) === (option.holds ?? option))
  if (known || field.options.length >= MAX_OPTIONS) return
  field.options.push(option)
  if (!field.loops.length && !field.stops.length) rank(field)
  else field.tones.push(toneOfOption(field, option))
}

// The option that a real value amounts to, or undefined.
function optionFor(field, value) {
  if (field.type === 'list') return Array.isArray(value) ? value.length > 0 : undefined
  if (field.type === 'number' && typeof value === 'number') {
    return Math.max(...field.options.filter(option => option <= value), field.options[1] ?? field.options[0])
  }
  if (field.type !== 'text') return field.options.includes(value) ? value : undefined
  if (typeof value !== 'string') return undefined
  const fits = option => option === value.trim() || (option.holds !== undefined && option.fits(value))
  return field.options.find(fits) ?? PLAIN
}

const valueAt = (field, result) => field.path.reduce((value, key) => value?.[key], result)
