package wire

import (
	"bytes"
	"slices"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/proto"
)

var family = &dto.MetricFamily{Name: new("calls"), Help: new("unwanted"), Metric: []*dto.Metric{
	{Histogram: &dto.Histogram{SampleCount: new(uint64(300)), SampleSum: new(2.5)}},
	{Histogram: &dto.Histogram{SampleCount: new(uint64(1))}},
}}

func encoded(t testing.TB, message proto.Message) []byte {
	data, err := proto.Marshal(message)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFind(t *testing.T) {
	message := encoded(t, family)
	if name, count, sum := Find(message, 1), Find(message, 4, 7, 1), Find(message, 4, 7, 2); string(name.Bytes) != "calls" || count.Uint != 300 || sum.Float() != 2.5 {
		t.Errorf("found %q, %d and %g", name.Bytes, count.Uint, sum.Float())
	}
	if absent := Find(message, 4, 3, 1); absent.Number != 0 || absent.Float() != 0 {
		t.Errorf("found %+v", absent)
	}
}

func TestNestAgreesWithTheEncoder(t *testing.T) {
	metric := encoded(t, family.Metric[0])
	got, want := bytes.Join(Nest(4, Parts{metric[:3], metric[3:]}), nil), encoded(t, &dto.MetricFamily{Metric: family.Metric[:1]})
	if !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func FuzzWithoutAgreesWithTheDecoder(f *testing.F) {
	whole := encoded(f, family)
	f.Add(whole)
	f.Add(whole[:len(whole)-3])
	f.Fuzz(func(t *testing.T, message []byte) {
		want, got := &dto.MetricFamily{}, &dto.MetricFamily{}
		lenient := proto.UnmarshalOptions{DiscardUnknown: true}
		wantErr, err := lenient.Unmarshal(message, want), lenient.Unmarshal(Without(message, 2), got)
		if want.Help = nil; (err == nil) != (wantErr == nil) || err == nil && !proto.Equal(got, want) {
			t.Errorf("got %v, %v; want %v, %v", got, err, want, wantErr)
		}
		if err == nil && slices.ContainsFunc(slices.Collect(Fields(message)), func(f Field) bool { return f.Number == Malformed }) {
			t.Error("a sound message is malformed")
		}
	})
}
