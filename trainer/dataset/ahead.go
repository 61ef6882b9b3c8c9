package dataset

import (
	"iter"
	"sync"
)

// burst is how many pairs are asked for at once, while as many are still ready. With no core to spare,
// each waking of a reader holds up all threads of a step, so it is done seldom.
const burst = 16

// Ahead yields pairs first to end-1 in order, while up to threads goroutines read those that follow.
// A pair is valid until the next is asked for. Nothing follows an error.
func Ahead(first, end, threads int, read func(dst *Pair, index int) error) iter.Seq2[*Pair, error] {
	type slot struct {
		Pair
		done chan error
	}
	return func(yield func(*Pair, error) bool) {
		ring := make([]slot, 2*max(burst, threads))
		wanted := make(chan int, len(ring))
		for i := range ring {
			ring[i].done = make(chan error, 1)
		}
		var readers sync.WaitGroup
		for range threads {
			readers.Go(func() {
				for index := range wanted {
					s := &ring[index%len(ring)]
					s.done <- read(&s.Pair, index)
				}
			})
		}
		defer func() {
			close(wanted)
			for range wanted { // not worth reading any more
			}
			readers.Wait()
		}()
		next := first
		for index := first; index < end; index++ {
			if next-index <= len(ring)/2 {
				for ; next < min(index+len(ring), end); next++ {
					wanted <- next
				}
			}
			s := &ring[index%len(ring)]
			if err := <-s.done; !yield(&s.Pair, err) || err != nil {
				return
			}
		}
	}
}
