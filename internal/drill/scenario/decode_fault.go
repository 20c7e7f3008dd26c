package scenario

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/grpc/codes"

	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

var (
	failures    = []string{"fail", "status", "grpc_code", "hang", "reset", "down"}
	selectors   = []string{"route", "requests", "first_attempts", "percent"}
	faultSchema = load.Schema{
		Name: "fault", Label: "SERVICE", Repeats: true,
		Attributes: slices.Concat(failures, selectors, markSettings, []string{"service_time", "retry_after", "after_calls", "hosts"}),
	}
)

// fault reads a block that follows some others in its phase.
func (d decoder) fault(b load.Block, earlier []Fault) Fault {
	service := d.service(b, b.Label())
	f := Fault{
		At:            b.At(),
		Service:       b.Label().Text,
		Status:        load.Get(b, "status", load.Integer(400, 599)).Or(0),
		GRPCCode:      load.Get(b, "grpc_code", grpcCode).Or(codes.OK),
		RetryAfter:    load.Get(b, "retry_after", load.Duration).Or(0),
		ServiceTime:   load.Get(b, "service_time", load.Duration).Or(0),
		Hang:          load.Get(b, "hang", onlyTrue).Or(false),
		Reset:         load.Get(b, "reset", onlyTrue).Or(false),
		Down:          load.Get(b, "down", onlyTrue).Or(false),
		AfterCalls:    load.Get(b, "after_calls", onlyTrue).Or(false),
		Route:         route(b, service),
		Hosts:         load.Get(b, "hosts", hosts).Or(0),
		Requests:      load.Get(b, "requests", count).Or(0),
		FirstAttempts: load.Get(b, "first_attempts", count).Or(0),
		Percent:       load.Get(b, "percent", somePercent).Or(0),
	}
	if load.Get(b, "fail", onlyTrue).Or(false) && service != nil {
		f.Fail(service.Protocol)
	}
	decodeMarks(b, &f, service)
	requireOne(b, "a fault", "status = 503", slices.Concat([]string{"service_time"}, failures, markSettings)...)
	exclusive(b, failures...)
	if f.Down {
		b.Refuse("a host that is down gets no request", slices.Concat([]string{"service_time"}, selectors, markSettings)...)
	}
	if (len(written(b, "fail", "status", "grpc_code")) == 0 || f.Reset) && b.Intact() {
		b.Refuse("it is sent with a status or a grpc_code", "retry_after")
	}
	if len(written(b, "fail", "status", "grpc_code", "reset")) == 0 && b.Intact() {
		b.Refuse("it goes with fail, status, grpc_code or reset", "after_calls")
	}
	if service != nil {
		checkProtocol(b, service)
	}
	if i := slices.IndexFunc(earlier, f.hiddenBy); i >= 0 {
		b.Errorf(load.CodeNotApplicable, f.At, "this fault would have no effect: an earlier one takes all its attempts").
			Notef(earlier[i].At, "this one").Helpf("An attempt gets the first fault that applies to it. Put the narrower one first, or merge them.")
	}
	return f
}

func (f Fault) hiddenBy(earlier Fault) bool {
	covers := func(wide, narrow int) bool { return wide == 0 || narrow != 0 && narrow <= wide }
	return f.Service == earlier.Service && (earlier.Down || !f.Down) && earlier.Percent == 0 && (earlier.Route == "" || earlier.Route == f.Route) &&
		covers(earlier.Hosts, f.Hosts) && covers(earlier.Requests, f.Requests) && covers(earlier.FirstAttempts, f.FirstAttempts)
}

func checkProtocol(b load.Block, service *model.Service) {
	instead := map[string]string{"grpc_code": "status"}
	switch service.Protocol {
	case model.GRPC:
		instead = map[string]string{"status": "grpc_code"}
	case model.TCP:
		instead = map[string]string{"status": "reset", "grpc_code": "reset"}
	case model.HTTP, model.HTTP2:
	}
	for wrong, right := range instead {
		if at, stated := b.Where(wrong); stated {
			b.Errorf(load.CodeNotApplicable, at, "%s speaks %s, so it cannot answer with a %s", service.Name, service.Protocol, wrong).Helpf("Use %s.", right)
		}
	}
}

func grpcCode(value cty.Value) (codes.Code, error) {
	name, err := load.OneOf(codeNames[1:]...)(value)
	return codes.Code(max(0, slices.Index(codeNames, name))), err
}

func onlyTrue(value cty.Value) (bool, error) {
	on, err := load.Boolean(value)
	if err == nil && !on {
		err = errors.New("it is either true or left out")
	}
	return on, err
}

func somePercent(value cty.Value) (float64, error) {
	percent, err := load.Percent(value)
	if err == nil && percent == 0 {
		err = errors.New("a fault in 0% of attempts is none")
	}
	return percent, err
}
