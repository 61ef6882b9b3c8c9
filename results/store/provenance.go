package store

// SelectCode is the fingerprint of the code behind a row t of trials, given its latest attempt a. If the trial went on from a
// checkpoint that other code made, it is those of all the attempts whose steps were kept, joined by +.
const SelectCode = `iif(t.attempts > 1 AND a.code != '', (SELECT replace(group_concat(DISTINCT code), ',', '+') FROM attempts kept
	WHERE trial = t.key AND NOT EXISTS (SELECT 1 FROM attempts WHERE trial = t.key AND number > kept.number AND first_step <= kept.first_step)),
	coalesce(a.code, ''))`
