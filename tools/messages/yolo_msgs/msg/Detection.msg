int32 class_id
string class_name
float64 score
BoundingBox2D bbox
