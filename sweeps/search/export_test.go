package search

func (p *Searcher) History() []Observation { return p.history }
