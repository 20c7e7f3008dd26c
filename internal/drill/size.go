package drill

import (
	"fmt"

	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/drill/workload"
)

// The most that one arm may ask for. Every attempt is kept in memory, and an Envoy takes some 20 MiB.
const (
	mostAttempts = 500_000
	mostInFlight = 5000
	mostProxies  = 64
)

func checkSize(arm scenario.Arm, size workload.Size) error {
	switch {
	case size.Attempts > mostAttempts:
		advice := "Send fewer requests"
		if arm == scenario.Unguarded {
			advice += ", or leave this arm out with --arms policy"
		}
		return fmt.Errorf("it could make %.0f attempts, and a drill stops at %d. %s", size.Attempts, mostAttempts, advice)
	case size.InFlight > mostInFlight:
		return fmt.Errorf("it would have %d calls in flight, and a drill stops at %d. Send fewer requests at once", size.InFlight, mostInFlight)
	case size.Proxies > mostProxies:
		return fmt.Errorf("it needs %d Envoys, and a drill stops at %d. Have a scenario's traffic enter further down, or give its stubs fewer hosts",
			size.Proxies, mostProxies)
	}
	return nil
}

// armsAtOnce lets arms run side by side if they spend their time waiting for
// the clock, and together are too light to disturb each other.
func (d *Drill) armsAtOnce() int {
	const lightRate, fewProxies = 1000, 16
	var sum workload.Size
	for _, arm := range d.arms {
		size := arm.Work.Size()
		sum.PerSecond, sum.InFlight, sum.Proxies = sum.PerSecond+size.PerSecond, sum.InFlight+size.InFlight, sum.Proxies+size.Proxies
	}
	if sum.InFlight == 0 && sum.PerSecond <= lightRate && sum.Proxies <= fewProxies {
		return len(d.arms)
	}
	return 1
}
