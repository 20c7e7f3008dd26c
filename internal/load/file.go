package load

import (
	"regexp"

	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var (
	fileSchema = &schema{
		name:   "a policy file",
		blocks: []*schema{meshSchema, defaultsSchema, serviceSchema, variableSchema, localsSchema},
	}
	meshSchema     = &schema{name: "mesh", attributes: []string{"retry_owner", "max_amplification"}}
	defaultsSchema = &schema{name: "defaults", attributes: callAttributes, blocks: callBlocks(sharedRetrySchema)}
)

// policyFile is one file, decoded. Names in it that refer to other files are not yet resolved.
type policyFile struct {
	mesh     *meshBlock
	defaults *defaultsBlock
	services []*serviceBlock
	findings diag.List

	damaged  bool     // a fault in it may bear on every service
	mentions []string // if it has faults: names that it may be meant to declare
}

type meshBlock struct {
	at               model.Pos
	retryOwner       *model.Setting[model.OwnerMode]
	maxAmplification *model.Setting[int]
}

type defaultsBlock struct {
	at   model.Pos
	call model.Call
}

func decodeFile(source File, variables cty.Value) *policyFile {
	d := &decoder{scope: newScope(variables)}
	file := &policyFile{}
	raw := d.parse(source)
	if raw == nil {
		file.findings, file.mentions = d.findings, mentionedServices(source)
		file.damaged = sharedBlockHeader.Match(source.Text)
		return file
	}
	top := d.open(raw, fileSchema)
	if top.faulty {
		file.mentions = mentionedServices(source)
	}
	decodeLocals(top)

	faultsBefore := len(d.findings)
	if b := top.child("mesh"); b != nil {
		file.mesh = &meshBlock{
			at:               b.at,
			retryOwner:       read(b, "retry_owner", oneOf(model.Nearest, model.Outermost, model.Explicit)),
			maxAmplification: read(b, "max_amplification", count),
		}
	}
	if b := top.child("defaults"); b != nil {
		b.layer = model.InDefaults
		file.defaults = &defaultsBlock{at: b.at, call: decodeCall(b)}
	}
	file.damaged = len(d.findings) > faultsBefore

	top.each("service", func(b *body) { file.services = append(file.services, decodeService(b)) })
	file.findings = d.findings
	return file
}

// What a file that does not parse seems to declare. Guessing spares its callers a false "unknown service".
var (
	serviceHeader     = regexp.MustCompile(`(?m)(?:^\w+|service)[ \t]+"([^"\n]+)"|"([^"\n]+)"\s*:\s*\{`)
	sharedBlockHeader = regexp.MustCompile(`(?m)^\s*"?(mesh|defaults)\b`)
)

func mentionedServices(source File) (names []string) {
	for _, match := range serviceHeader.FindAllSubmatch(source.Text, -1) {
		names = append(names, string(match[1])+string(match[2]))
	}
	return names
}
