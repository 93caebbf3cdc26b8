Vector2 position
float64 theta
