package spelling

import "testing"

func TestHint(t *testing.T) {
	known := []string{"beta", "theta", "lr", "batch", "image_size", "embedding"}
	for word, want := range map[string]string{
		"betta": "beta", "imagesise": "image_size", "embeding": "embedding", "batch_size": "batch", "lrr": "lr",
		"x": "", "optimizer": "", "": "", "ｒａｎｄｏｍ": "",
	} {
		if want != "" {
			want = "; did you mean " + want + "?"
		}
		if got := Hint(word, known); got != want {
			t.Errorf("Hint(%q) = %q, want %q", word, got, want)
		}
	}
}
