package arch

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for _, name := range []string{"DAV_2201", "dav_2201", "2201"} {
		if target, err := Parse(name); target != DAV2201 || err != nil {
			t.Errorf("Parse(%q) = %v, %v", name, target, err)
		}
	}
	for _, name := range []string{"", "DAV_", "DAV_02201", "DAV_DAV_2201"} {
		if _, err := Parse(name); err == nil || !strings.Contains(err.Error(), "DAV_3510, DAV_2201") {
			t.Errorf("Parse(%q) does not list the targets: %v", name, err)
		}
	}
}
