package evaluation

import (
	"reflect"
	"slices"
	"testing"

	"ablate/trainer/model"
)

func TestLostFramesAreTheShareAndNest(t *testing.T) {
	for _, mode := range Modes {
		for pair := range 20 {
			var before []int
			for eighths := range 9 {
				lost := slices.Compact(slices.Sorted(slices.Values(lostFrames(mode, float64(eighths)/8, 128, pair))))
				if len(lost) != 16*eighths || eighths > 0 && lost[len(lost)-1] >= 128 {
					t.Fatalf("%s, %d eighths: %v", mode, eighths, lost)
				}
				if eighths == 4 && (lost[63]-lost[0] == 63) != (mode == "block") {
					t.Errorf("%s loses %v", mode, lost)
				}
				if slices.ContainsFunc(before, func(frame int) bool { return !slices.Contains(lost, frame) }) {
					t.Errorf("%s: %v does not hold %v", mode, lost, before)
				}
				before = lost
			}
		}
	}
}

func TestLosingAFrameZeroesItsColumnInEveryPlane(t *testing.T) {
	planes := model.Planes{{1, 2, 3, 4, 5, 6}, {7, 8, 9, 1, 2, 3}}
	got := without(without(nil, planes, []int{0}, 3), planes, []int{1}, 3)
	if want := (model.Planes{{1, 0, 3, 4, 0, 6}, {7, 0, 9, 1, 0, 3}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
