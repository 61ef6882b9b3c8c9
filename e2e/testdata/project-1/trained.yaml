parameters: {image_size: 64, width: 16, embedding: multichannel, epochs: 1, epoch_steps: 400, validation_size: 2}
