package measure

import (
	"fmt"
	"math"
	"strconv"
)

func (m Millis) String() string {
	switch {
	case m >= 1000:
		return strconv.FormatFloat(math.Round(float64(m)/10)/100, 'f', -1, 64) + "s"
	case m >= 10:
		return fmt.Sprintf("%.0fms", float64(m))
	}
	return strconv.FormatFloat(math.Round(float64(m)*10)/10, 'f', -1, 64) + "ms"
}

func (r Recovery) String() string {
	switch {
	case !r.Recovered:
		return "not in " + r.After.String()
	case r.After < 1:
		return "at once"
	}
	return r.After.String()
}
