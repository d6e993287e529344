package main

func (n *neon) transpose() string {
	n.kernel("transpose", transposeSignature)
	to, from, stride := n.rows("to", tileSide), n.base("from"), n.bytes("fromStride")
	n.countDown(n.argument(n.param("tiles")), func() {
		var rows [tileSide]value
		for i := range rows {
			rows[i] = n.load(tileSide, from, 0)
			n.emit("ADD %s, %s", stride, from)
		}
		for col, pointer := range to {
			zip, half := [neonLanes]string{"VZIP1", "VZIP2"}[col%neonLanes], col/neonLanes
			column := collect(tileSide/neonLanes, func(i int) vreg { return n.define(threeVectors(zip), rows[2*i+1][half], rows[2*i][half]) })
			n.store(tileSide, column, pointer, 0)
		}
		n.advance(tileSide, to...)
	})
	return n.name
}
