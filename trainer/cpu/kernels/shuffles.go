package kernels

// Transpose is dst[j·dstRow + i] = src[i·srcRow + j], for rows and columns that are multiples of 8.
func (s *Set) Transpose(dst, src []float32, rows, columns, dstRow, srcRow int) {
	if s.transpose != nil {
		s.transpose(need(dst, (columns-1)*dstRow+rows), need(src, (rows-1)*srcRow+columns), rows/8, columns/8, 4*dstRow, 4*srcRow)
		return
	}
	for i := range rows {
		for j, v := range src[i*srcRow:][:columns] {
			dst[j*dstRow+i] = v
		}
	}
}

// Zip fills all with one value from each of n rows in turn. The rows start step apart.
func (s *Set) Zip(all, rows []float32, n, step int) {
	done := 0
	if pairs := len(all) / 2 &^ 7; n == 2 && pairs > 0 && s.zip != nil {
		s.zip(&all[0], &rows[0], need(rows[step:], pairs), pairs)
		done = pairs
	}
	for r := range n {
		for from, to := r*step+done, done*n+r; to < len(all); from, to = from+1, to+n {
			all[to] = rows[from]
		}
	}
}

// Unzip undoes Zip.
func (s *Set) Unzip(all, rows []float32, n, step int) {
	done := 0
	if pairs := len(all) / 2 &^ 7; n == 2 && pairs > 0 && s.unzip != nil {
		s.unzip(&all[0], &rows[0], need(rows[step:], pairs), pairs)
		done = pairs
	}
	for r := range n {
		for to, from := r*step+done, done*n+r; from < len(all); to, from = to+1, from+n {
			rows[to] = all[from]
		}
	}
}
